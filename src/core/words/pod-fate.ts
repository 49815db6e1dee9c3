import { GONE, type PlacedIncident, type PodFate } from '../node/pod-fate.ts';
import { formatBytes, formatDuration, plural } from '../node/units.ts';
import { backticked } from './phrases.ts';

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
    return [where, ...incidents.map((each) => incidentText(each, node, nowMs))].join(' ');
  }
  return phase === GONE
    ? `${where} No eviction is on record. An OOM kill leaves no event, so one cannot be ruled out.`
    : `${where} Its status shows no eviction and no OOM kill.`;
}

/** For a list of one node's incidents, which has their times. */
export function incidentLine(incident: PlacedIncident): string {
  return incidentText({ ...incident, atMs: null }, incident.node, 0).replace(
    /^It/,
    backticked(incident.pod),
  );
}

function incidentText(incident: PlacedIncident, home: string | null, nowMs: number): string {
  const { kind, atMs, node, limitBytes, restarts } = incident;
  const when = atMs === null ? '' : ` ${formatDuration(Math.max(0, nowMs - atMs))} ago`;
  const where = node === null || node === home ? '' : ` on ${node}`;
  if (kind === 'evicted') return `It was evicted${where}${when}.`;
  const limit = limitBytes === null ? 'no memory limit' : `a limit of ${formatBytes(limitBytes)}`;
  const again = restarts > 1 ? `, and has restarted ${plural(restarts, 'time')}` : '';
  return `It was OOM-killed${where}${when}, with ${limit}${again}.`;
}

/** What a person should hear, before the diagnosis, of the name that they gave. */
export function locatedNotes({ pod }: { readonly pod?: PodFate }, nowMs: number): string[] {
  return pod ? [podFateText(pod, nowMs)] : [];
}

/** The `pod` of `check --json`. */
export function podJson({ pod, phase, incidents }: PodFate): object {
  return {
    name: pod,
    phase,
    incidents: incidents.map(({ kind, atMs, node, limitBytes }) => ({
      kind,
      at: atMs === null ? null : new Date(atMs).toISOString(),
      node,
      limitBytes,
    })),
  };
}
