import { componentKey, type NodeStatus, severityRank } from '../../../core/node/node-status.ts';
import { snoozeNameOf } from '../../../core/node/snooze-name.ts';
import type { ClusterEntry, Milestone } from '../../../core/node/timeline.ts';
import { DAY_MS } from '../../../core/node/units.ts';
import type { TrackedNode } from './tracked-node.ts';

export const MAX_MILESTONES = 40;
/** Of a leak that is not fixed, this many of the first milestones are never dropped. */
const FIRST_KEPT = 3;
/** A suspicion that comes and goes within this time is one suspicion. */
const SUSPICION_MS = 7 * DAY_MS;
const KUBELET = 'kubelet';
const LEAKING = new Set(['likely', 'proven', 'worsened']);

const FIXED_BY = {
  proof: 'The fix is verified: the kubelet has done enough work to show the leak, and shows none.',
  time: 'The kubelet has stayed healthy for longer than the leak took to show.',
};

export interface VerdictStep {
  readonly atMs: number;
  /** The status's summary, as a sentence. */
  readonly describe: (status: NodeStatus) => string;
}

/** Changes whenever a milestone may be due, so that no other verdict costs a read. */
export function gistOf(node: TrackedNode | null): string {
  const remarkable = (node ? [node.status, ...node.status.others] : [])
    .filter(({ verdict }) => verdict === 'leak' || verdict === 'suspect')
    .map(({ verdict, severity, leak }) => [verdict, severity, leak?.id, leak?.unproven]);
  const trail = node?.trail && [node.trail.fixedBy, node.status.verdict];
  return JSON.stringify([remarkable, trail ?? null]);
}

/** The milestones, with those that a new verdict on the node adds. */
export function withVerdict(
  known: readonly Milestone[],
  node: Pick<TrackedNode, 'status' | 'trail'>,
  step: VerdictStep,
): readonly Milestone[] {
  const statuses = new Map<string, NodeStatus>([
    [KUBELET, node.status],
    ...node.status.others.map((other) => [componentKey(other.component), other] as const),
  ]);
  const components = new Set([...statuses.keys(), ...known.map(({ component }) => component)]);
  const added = [...components].flatMap((component): Milestone[] => {
    const status = statuses.get(component);
    const last = known.findLast((milestone) => milestone.component === component);
    const base = { atMs: step.atMs, by: null, component, severity: status?.severity ?? 'none' };
    const event = status && troubleEvent(status, last, step.atMs);
    if (event) {
      const causes = status.leak ? [status.leak.id, snoozeNameOf(status.leak)] : [];
      const whose = component === KUBELET ? '' : `Of \`${component}\`: `;
      return [{ ...base, event, causes, text: whose + step.describe(status) }];
    }
    // A kubelet that does not answer says nothing of the rest of its node either.
    const isWell = status ? status.verdict === 'healthy' : node.status.verdict !== 'unknown';
    return isWell && last
      ? goodNews(last, node).map((news) => ({ ...base, ...news, causes: [] }))
      : [];
  });
  return bounded([...known, ...added]);
}

function troubleEvent(
  status: NodeStatus,
  last: Milestone | undefined,
  atMs: number,
): string | null {
  const leaking = last && LEAKING.has(last.event) ? last : null;
  if (status.verdict === 'suspect') {
    const isKnown = last?.event === 'suspected' && atMs - last.atMs < SUSPICION_MS;
    return leaking || isKnown ? null : 'suspected';
  }
  if (!status.leak) return null;
  const proof = status.leak.unproven ? 'likely' : 'proven';
  if (!leaking?.causes.includes(snoozeNameOf(status.leak))) return proof;
  if (leaking.event === 'likely' && proof === 'proven') return proof;
  return severityRank(status.severity) > severityRank(leaking.severity) ? 'worsened' : null;
}

function goodNews(
  { component, event }: Milestone,
  { status, trail }: Pick<TrackedNode, 'status' | 'trail'>,
): Pick<Milestone, 'event' | 'text'>[] {
  const own = component === KUBELET ? trail : null;
  const ended = own?.restarted
    ? 'A new kubelet process has taken the place of the leaking one. That is no proof of a fix.'
    : `The leak of \`${component}\` shows no more.`;
  const version = status.version === null ? '' : ` It runs ${status.version}.`;
  return [
    ...(LEAKING.has(event) ? [{ event: 'ended', text: ended }] : []),
    ...(own?.fixedBy && event !== 'fixed'
      ? [{ event: 'fixed', text: FIXED_BY[own.fixedBy] + version }]
      : []),
  ];
}

/** A leak that is restarted daily must not push out how it began. */
function bounded(milestones: readonly Milestone[]): readonly Milestone[] {
  const excess = milestones.length - MAX_MILESTONES;
  if (excess <= 0) return milestones;
  const began = milestones.slice(0, -1).findLastIndex(({ event }) => event === 'fixed') + 1;
  if (began >= excess) return milestones.slice(excess);
  return milestones.slice(began).toSpliced(FIRST_KEPT, excess - began);
}

/** The alerts and snoozes that concern a node with these milestones. */
export function entriesAbout(
  node: string,
  milestones: readonly Milestone[],
  entries: readonly ClusterEntry[],
): ClusterEntry[] {
  return entries.filter(({ about, event, atMs }) => {
    if (about.kind !== 'cause') return about.kind === 'cluster' || about.name === node;
    const first = milestones.find(({ causes }) => causes.includes(about.name));
    // An earlier snooze is why there was no alert. An earlier alert was about other nodes.
    return first !== undefined && (event !== 'alerted' || atMs >= first.atMs);
  });
}
