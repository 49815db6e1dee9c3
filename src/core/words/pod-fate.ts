import { GONE, type PlacedIncident, type PodFate } from '../node/pod-fate.ts';
import { formatBytes, formatDuration, plural } from '../node/units.ts';
import { causeName } from './node-cause.ts';
import { backticked, capitalised } from './phrases.ts';

const PHASES: Readonly<Record<string, string>> = {
  Running: 'runs on',
  Pending: 'is pending on',
  Succeeded: 'has finished on',
  Failed: 'has failed on',
  [GONE]: 'has gone from',
};

/** "The pod `shop/cart-0` runs on node-1. It was OOM-killed 5 minutes ago, …" */
export function podFateText(fate: PodFate, nowMs: number): string {
  const { pod, node, phase, incidents } = fate;
  const where = `The pod \`${pod}\` ${PHASES[phase] ?? 'was last seen on'} ${node ?? 'no node'}.`;
  if (incidents.length > 0) {
    return [where, ...incidents.map((each) => `It ${befell(each, node, nowMs)}`)].join(' ');
  }
  return phase === GONE
    ? `${where} No eviction is on record. An OOM kill leaves no event, so one cannot be ruled out.`
    : `${where} Its status shows no eviction and no OOM kill.`;
}

/** For a list of one node's incidents. */
export function incidentLine(incident: PlacedIncident, nowMs?: number): string {
  const pod = incident.pod === '' ? 'A pod' : backticked(incident.pod, 100);
  return `${pod} ${befell(incident, incident.node, nowMs)}`;
}

/** "was evicted on node-1 5 minutes ago. It had filled the node, with 807 MiB." */
function befell(incident: PlacedIncident, home: string | null, nowMs: number | undefined): string {
  const { kind, atMs, node, limitBytes, restarts } = incident;
  const when =
    atMs === null || nowMs === undefined ? '' : ` ${formatDuration(Math.max(0, nowMs - atMs))} ago`;
  const where = node === null || node === home ? '' : ` on ${node}`;
  const why = whyText(incident);
  if (kind === 'evicted') return `was evicted${where}${when}.${why}`;
  const limit = limitBytes === null ? 'no memory limit' : `a limit of ${formatBytes(limitBytes)}`;
  const again = restarts > 1 ? `, and has restarted ${plural(restarts, 'time')}` : '';
  return `was OOM-killed${where}${when}, with ${limit}${again}.${why}`;
}

function whyText({
  pod,
  cause,
  isOwnLimit,
  isNotForMemory,
  limitBytes,
  usedBytes,
}: PlacedIncident): string {
  if (isOwnLimit) return ' It had passed its own limit on disk.';
  if (isNotForMemory) return ' The node was short of disk or process ids.';
  if (cause?.kind === 'reservation') return " The node's reservation was too small.";
  if (cause) {
    const name = causeName(cause);
    const who = name === cause.name ? backticked(name) : capitalised(name);
    return ` ${cause.name === pod ? 'It' : who} had filled the node, with ${formatBytes(cause.bytes)}.`;
  }
  if (limitBytes !== null) return '';
  return `${usedBytes ? ` It used ${formatBytes(usedBytes)}.` : ''} What filled the node was not measured in time.`;
}

/** What a person should hear, before the diagnosis, of the name that they gave. */
export function locatedNotes({ pod }: { readonly pod?: PodFate }, nowMs: number): string[] {
  return pod ? [podFateText(pod, nowMs)] : [];
}

/** The `pod` of `check --json`. */
export function podJson({ pod, phase, incidents }: PodFate): object {
  return { name: pod, phase, incidents: incidents.map(incidentJson) };
}

export function incidentJson(incident: PlacedIncident): object {
  const { kind, pod, atMs, node, limitBytes, cause } = incident;
  return {
    kind,
    pod: pod || null,
    at: atMs === null ? null : new Date(atMs).toISOString(),
    node,
    limitBytes,
    cause: cause ? { kind: cause.kind, name: cause.name, bytes: cause.bytes } : null,
    text: incidentLine(incident),
  };
}
