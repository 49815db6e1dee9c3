import { FORECAST } from '../../../core/diagnosis/thresholds.ts';
import type { PreviousLeak } from '../../../core/node/diagnosis.ts';
import type { Restartable } from '../../../core/node/node-process.ts';
import { causeOf, type NodeStatus } from '../../../core/node/node-status.ts';
import type { Outlook } from '../../../core/node/outlook.ts';
import { DAY_MS } from '../../../core/node/units.ts';
import { isLeaking, type Leaking } from './causes.ts';
import { statusesOf, type TrackedNode } from './tracked-node.ts';

/** RSS is seldom more than this many times the heap that a leak holds. */
const RSS_PER_LEAKED_HEAP = 3;

/** Where each leak on a node is heading, with those that a restart has freed and nothing has fixed. */
export function outlooksOf(node: TrackedNode, nowMs: number): Outlook[] {
  const { status, judged, otherTrails } = node;
  const now = outlooksFrom(status, judged?.reading.processStartMs ?? null, nowMs);
  const trail = otherTrails.find(({ component }) => component.id === 'runtime')?.trail;
  const cause = trail?.restarted && trail.fixedBy === null ? trail.causes.at(-1) : undefined;
  if (cause === undefined || now.some((outlook) => outlook.cause === cause)) return now;
  // The earlier rate of a runtime is not kept.
  const unknown = { evictionAtMs: null, bytesPerDay: null, startedAtMs: null, heldBytes: 0 };
  return [
    ...now,
    { node: status.node, cause, component: 'runtime', ...unknown, isCritical: false },
  ];
}

/** `startMs` is when the kubelet started. */
export function outlooksFrom(status: NodeStatus, startMs: number | null, nowMs: number): Outlook[] {
  const others = status.others.flatMap((other) =>
    isLeaking(other)
      ? present(other, other.component.id === 'runtime' ? 'runtime' : null, null, nowMs)
      : [],
  );
  const earlier = status.previousLeak && returning(status.node, status.previousLeak, nowMs);
  const own = isLeaking(status) ? present(status, 'kubelet', startMs, nowMs) : earlier;
  if (!own) return others;
  // A restarted kubelet that is suspect again may be going faster than it did before.
  if (own === earlier && status.evictionAtMs !== null) {
    const evictionAtMs = Math.min(status.evictionAtMs, own.evictionAtMs ?? Infinity);
    return [{ ...own, evictionAtMs }, ...others];
  }
  // A leak shows in a profile before it has the history for a forecast.
  const isSameLeak = earlier?.cause === own.cause;
  if (own.evictionAtMs !== null || !isSameLeak) return [own, ...others];
  return [
    {
      ...own,
      evictionAtMs: earlier.evictionAtMs,
      bytesPerDay: earlier.bytesPerDay ?? own.bytesPerDay,
    },
    ...others,
  ];
}

/** By its rate before the restart, with the margin that any forecast has. */
function returning(node: string, previous: PreviousLeak, nowMs: number): Outlook {
  const { leak, endedAtMs, bytesPerDay, dueAtMs } = previous;
  return {
    node,
    cause: causeOf(leak),
    component: leak.restartHelps === false ? null : 'kubelet',
    evictionAtMs: dueAtMs && nowMs + (dueAtMs - nowMs) / (1 + FORECAST.minSpread),
    bytesPerDay,
    startedAtMs: endedAtMs,
    heldBytes: ((bytesPerDay ?? 0) * Math.max(0, nowMs - endedAtMs)) / DAY_MS,
    isCritical: false,
  };
}

function present(
  status: Leaking,
  component: Restartable | null,
  startedAtMs: number | null,
  nowMs: number,
): Outlook {
  const ageMs = Math.max(0, nowMs - (startedAtMs ?? nowMs));
  const { node, leak, evictionAtMs, growthBytesPerDay: bytesPerDay, rssBytes } = status;
  // The rate says too much of a leak that began late, and the heap too little of RSS.
  const byRate = ((bytesPerDay ?? 0) * ageMs) / DAY_MS;
  const atMost = Math.min(rssBytes ?? Infinity, (leak.bytes ?? Infinity) * RSS_PER_LEAKED_HEAP);
  return {
    node,
    cause: causeOf(leak),
    component: leak.restartHelps === false ? null : component,
    evictionAtMs,
    bytesPerDay,
    startedAtMs,
    heldBytes: Math.max(leak.bytes ?? 0, Math.min(byRate, atMost)),
    isCritical: status.severity === 'critical',
  };
}

/** Whether every node that had the cause has shown that it is rid of it, or its successors have. */
export function isCauseFixed(nodes: readonly TrackedNode[], cause: string): boolean {
  const trails = nodes
    .filter(({ contact }) => contact !== 'in-transit')
    .flatMap(({ trail, otherTrails }) => [trail, ...otherTrails.map((other) => other.trail)])
    .filter((trail) => trail?.causes.includes(cause));
  if (trails.length > 0) return trails.every((trail) => trail?.fixedBy);
  const proofs = statusesOf(nodes).flatMap(({ fix }) => (fix?.id === cause ? fix.status : []));
  return proofs.length > 0 && proofs.every((status) => status === 'verified');
}

/** The nodes of which a plan can promise nothing, by the reason. */
export interface Doubts {
  readonly unforeseen: readonly string[];
  readonly suspect: readonly string[];
  readonly unmeasured: readonly string[];
  /** Not Ready, under pressure or evicting already. */
  readonly troubled: readonly string[];
}

export function doubtsOf(nodes: readonly TrackedNode[], outlooks: readonly Outlook[]): Doubts {
  const unforeseen = outlooks.filter(({ evictionAtMs }) => evictionAtMs === null);
  const doubts = { suspect: [] as string[], unmeasured: [] as string[], troubled: [] as string[] };
  for (const { status, contact } of nodes) {
    if (contact === 'silent' || status.verdict === 'unknown') doubts.unmeasured.push(status.node);
    else if (status.problems.some(({ severity }) => severity !== 'low'))
      doubts.troubled.push(status.node);
    else if ([status, ...status.others].some(({ verdict }) => verdict === 'suspect'))
      doubts.suspect.push(status.node);
  }
  return { ...doubts, unforeseen: [...new Set(unforeseen.map(({ node }) => node))] };
}
