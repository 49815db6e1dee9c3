import { maxBy, minBy } from 'es-toolkit/array';
import * as z from 'zod';
import { severityRank } from '../../../core/node/diagnosis.ts';
import { hasProblem, type NodeProblem } from '../../../core/node/node-problem.ts';
import { type NodeReport, NodeReportSchema } from '../../../core/node/report.ts';
import { DAY_MS, HOUR_MS } from '../../../core/node/units.ts';
import { severityOf } from '../../../core/node/worst-first.ts';

export const EPISODES_KEPT_MS = 30 * DAY_MS;
/** For each node. Each takes a few kilobytes. */
const MAX_EPISODES = 3;
/** Every node is judged at least hourly, so after a longer silence the trouble had ended. */
const MAX_GAP_MS = 2 * HOUR_MS;

/** A time in which a node leaked or was short of memory, for one cause. */
export const EpisodeSchema = z.object({
  sinceMs: z.number(),
  lastMs: z.number(),
  /** The node at its worst. */
  report: NodeReportSchema,
});
export type Episode = Readonly<z.infer<typeof EpisodeSchema>>;

/** Adds a report to a node's episodes, which are oldest first. Of too many, the mildest goes. */
export function withReport(episodes: readonly Episode[], report: NodeReport): readonly Episode[] {
  const atMs = Date.parse(report.observedAt ?? '');
  if (!isAboutMemory(report) || Number.isNaN(atMs)) return episodes;
  const kept = episodes.filter(({ lastMs }) => atMs - lastMs <= EPISODES_KEPT_MS);
  const open = kept.findLast(
    (each) => atMs - each.lastMs <= MAX_GAP_MS && mayShareCause(each.report, report),
  );
  const others = kept.filter((each) => each !== open);
  const mildest =
    others.length < MAX_EPISODES ? null : minBy(others, (each) => harmOf(each.report));
  const worst = open && harmOf(open.report) > harmOf(report) ? open.report : report;
  const latest = { sinceMs: open?.sinceMs ?? atMs, lastMs: atMs, report: worst };
  return [...others.filter((each) => each !== mildest), latest];
}

/** The latest that names a cause, or else the latest. */
export function latestOf(episodes: readonly Episode[]): Episode | undefined {
  return episodes.findLast(({ report }) => report.cause) ?? episodes.at(-1);
}

/** The one that did the most harm, and of equals the latest. */
export function worstOf(episodes: readonly Episode[]): Episode | null {
  return maxBy(episodes.toReversed(), ({ report }) => harmOf(report)) ?? null;
}

/** Nearly every node turns NotReady as it is shut down, so that alone is no episode. */
function isAboutMemory({ status, cause, problems, components }: NodeReport): boolean {
  const isShortage = ({ code }: NodeProblem): boolean =>
    code === 'memory-pressure' || code === 'pods-evicted';
  const leaks = components.some(({ verdict }) => verdict === 'leak');
  return status === 'trouble' && (cause !== null || leaks || problems.some(isShortage));
}

/** A node that has run out of memory often stops answering, and then nothing can be blamed. */
function mayShareCause({ cause: a }: NodeReport, { cause: b }: NodeReport): boolean {
  return !a || !b || (a.kind === b.kind && (a.kind === 'workloads' || a.name === b.name));
}

/** A report that names the cause is worth more than any that does not. Then lost pods count. */
function harmOf(report: NodeReport): number {
  const { cause, problems } = report;
  const hasLostPods = hasProblem(problems, 'pods-evicted') || hasProblem(problems, 'oom-killed');
  return (cause ? 100 : 0) + (hasLostPods ? 10 : 0) + severityRank(severityOf(report));
}
