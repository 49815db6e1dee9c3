import { conditionProblems } from '../../../core/diagnosis/node/problems.ts';
import { hasProblem, type NodeProblem } from '../../../core/node/node-problem.ts';
import { kubeletOf, othersOf } from '../../../core/node/report.ts';
import { type AnsweredNode, hasMoved } from './triage.ts';

// A survey reads where a node's memory goes. That is a second request, and a larger one to parse.

/** After an install or in a storm, the others wait for the next sweep. */
const MAX_SURVEYS = 600;
/** A list of pods is ten times the size of a survey, so a sweep reads few: one for this many nodes. */
const NODES_PER_POD_LIST = 100;
const MIN_POD_LISTS = 5;
/** Sweeps drift a little, and a node's turn must not slip to the next round for that. */
const DUE_ROUNDS = 0.9;

interface SurveyPolicy {
  /** Those that the sweep judges anyway. */
  readonly judged: ReadonlySet<AnsweredNode>;
  readonly roundMs: number;
  /** False where only the kubelet is watched: then a node is surveyed only if something happens. */
  readonly isRoutine: boolean;
}

/** Each node once a round, and at once when something happens to it. */
export function chooseToSurvey(
  candidates: readonly AnsweredNode[],
  { judged, roundMs, isRoutine }: SurveyPolicy,
): Map<AnsweredNode, { readonly withPods: boolean }> {
  const isDue = (each: AnsweredNode): boolean => {
    const { surveyedAtMs, brief } = each.tracked;
    const rounds = (each.latest.reading.atMs - (surveyedAtMs ?? -Infinity)) / roundMs;
    // Only a survey shows that another component has been restarted.
    return rounds >= DUE_ROUNDS || othersOf(brief).length > 0;
  };
  const due = [...judged].filter(isDue);
  const urgent = candidates.filter((each) => isShort(each, judged.has(each)));
  const moved = [...judged].filter(
    ({ tracked, latest }) => tracked.judged && hasMoved(tracked.judged, latest),
  );
  // A container that was killed stays on as an exited one.
  const withPods = new Set(
    [
      ...urgent,
      ...due.filter(({ tracked }) => hasProblem(tracked.brief.problems, 'oom-killed')),
      ...candidates.filter((each) => hasRisen(each, 'exitedContainers')),
      ...due.filter(({ latest }) => (latest.reading.exitedContainers ?? 0) > 0),
    ].slice(0, Math.max(MIN_POD_LISTS, candidates.length / NODES_PER_POD_LIST)),
  );
  // A leak's severity depends on the room that its node has left.
  const leaking = due.filter(({ tracked }) => kubeletOf(tracked.brief).leak);
  const routine = isRoutine ? [...moved, ...due] : leaking;
  const chosen = new Set([...urgent, ...withPods, ...routine]);
  return new Map(
    [...chosen].slice(0, MAX_SURVEYS).map((each) => [each, { withPods: withPods.has(each) }]),
  );
}

function isShort(candidate: AnsweredNode, isJudged: boolean): boolean {
  const { latest, tracked } = candidate;
  const isNews = !hasProblem(tracked.brief.problems, 'memory-pressure');
  return (latest.pressure === true && (isNews || isJudged)) || hasRisen(candidate, 'evictions');
}

function hasRisen(
  { tracked, latest }: AnsweredNode,
  count: 'evictions' | 'exitedContainers',
): boolean {
  return (latest.reading[count] ?? 0) > (tracked.judged?.reading[count] ?? Infinity);
}

const CONDITIONS = new Set(['not-ready', 'memory-pressure', 'disk-pressure', 'pid-pressure']);

/** Whether the Node says something else of itself than its last report does. */
export function hasNewConditions({ node, tracked }: AnsweredNode): boolean {
  const codesOf = (problems: readonly NodeProblem[]): string =>
    problems
      .map(({ code }) => code)
      .filter((code) => CONDITIONS.has(code))
      .sort()
      .join();
  return codesOf(conditionProblems(node, null)) !== codesOf(tracked.brief.problems);
}
