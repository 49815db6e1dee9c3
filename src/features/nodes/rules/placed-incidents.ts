import { SHORTAGE } from '../../../core/diagnosis/node/shortage-thresholds.ts';
import type { NodeCause } from '../../../core/node/node-cause.ts';
import { findProblem, shortageAmong } from '../../../core/node/node-problem.ts';
import type { PlacedIncident } from '../../../core/node/pod-fate.ts';
import { ONE_SHORTAGE_MS, type PodIncident } from '../../../core/node/pod-incidents.ts';
import type { NodeBrief } from '../../../core/node/report.ts';

/** A report's new incidents with their cause, and one for evictions that it could not name. */
export function placedIncidents(
  report: NodeBrief,
  fresh: readonly PodIncident[],
): PlacedIncident[] {
  const { node, problems, observedAt } = report;
  const { code } = shortageAmong(problems) ?? {};
  const cause = (code && code !== 'nearly-full' && report.cause) || undefined;
  const nowMs = Date.parse(observedAt ?? '');
  const evicted = findProblem(problems, 'pods-evicted');
  const sinceMs = nowMs - explainedForMs(cause, evicted?.agoMs);
  const explains = ({ atMs, isNotForMemory }: PodIncident): boolean =>
    !isNotForMemory && (atMs ?? 0) >= sinceMs;
  const placed = fresh.map((each) => ({
    ...each,
    node,
    cause: explains(each) ? cause : undefined,
  }));
  if (!evicted) return placed;
  // It merges with a named eviction of that time, which so gets a cause that was found later.
  const { agoMs, isUndated, isNotForMemory } = evicted;
  const atMs = agoMs === undefined || isUndated ? null : nowMs - agoMs;
  const counted = { kind: 'evicted', atMs, limitBytes: null, restarts: 0, isNotForMemory } as const;
  const pod = cause?.isGone ? (cause.name ?? '') : '';
  return [...placed, { ...counted, pod, node, cause, isCounted: true }];
}

/** A pod that was itself evicted explains only the shortage that ended with it. */
function explainedForMs(cause: NodeCause | undefined, evictedAgoMs = Infinity): number {
  return Math.min(SHORTAGE.recentMs, cause?.isGone ? evictedAgoMs + ONE_SHORTAGE_MS : Infinity);
}
