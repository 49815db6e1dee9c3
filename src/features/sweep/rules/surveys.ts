import { conditionProblems } from '../../../core/diagnosis/node/problems.ts';
import { hasProblem, type NodeProblem, shortageAmong } from '../../../core/node/node-problem.ts';
import { kubeletOf, type NodeBrief, othersOf } from '../../../core/node/report.ts';
import type { Look } from '../../../platform/kube/cluster.ts';
import { type AnsweredNode, hasMoved } from './triage.ts';

// A survey reads where a node's memory goes. That is a second request, and a larger one to parse.

/** After an install or in a storm, the others wait for the next sweep. */
const MAX_ACCOUNTS = 600;
/** A node can fill in half an hour, so between its accounts it gets a glance this often in a round. */
const GLANCES_PER_ROUND = 3;
/** A list of pods is ten times the size of a survey, so a sweep reads few: one for this many nodes. */
const NODES_PER_POD_LIST = 100;
const MIN_POD_LISTS = 10;
/** Only such a list tells a DaemonSet's pod from a Job's, so one is read for this many nodes in any case. */
const NODES_PER_ROUTINE_LIST = 1000;
/** A kill counts against its node for a round, so the pods are listed more often than that. */
const LISTS_PER_ROUND = 2;
/** Sweeps drift a little, and a node's turn must not slip to the next for that. */
const DUE_SHARE = 0.9;

interface SurveyPolicy {
  /** Those that the sweep judges anyway. */
  readonly judged: ReadonlySet<AnsweredNode>;
  readonly roundMs: number;
  /** False where only the kubelet is watched: then a node is surveyed only if something happens. */
  readonly isRoutine: boolean;
}

export function maxCloseLooks(nodes: number): number {
  return Math.max(MIN_POD_LISTS, nodes / NODES_PER_POD_LIST);
}

/** An account of each node once a round, and at once when something happens to it. */
export function chooseToSurvey(
  candidates: readonly AnsweredNode[],
  { judged, roundMs, isRoutine }: SurveyPolicy,
): Map<AnsweredNode, Look> {
  const hasWaited = ({ latest }: AnsweredNode, sinceMs: number | null, rounds: number): boolean =>
    Math.abs(latest.reading.atMs - (sinceMs ?? -Infinity)) >= DUE_SHARE * rounds * roundMs;
  const due = [...judged].filter(
    // Only a survey shows that another component has been restarted.
    (each) =>
      hasWaited(each, each.tracked.surveyedAtMs, 1) || othersOf(each.tracked.brief).length > 0,
  );
  const urgent = candidates.filter((each) => isShort(each, judged.has(each)));
  const shrinking = candidates.filter(({ tracked }) => tracked.room?.isShrinking);
  const moved = [...judged].filter(
    ({ tracked, latest }) => tracked.judged && hasMoved(tracked.judged, latest),
  );
  const unlisted = (nodes: readonly AnsweredNode[]): AnsweredNode[] =>
    nodes
      .filter((each) => hasWaited(each, each.tracked.listedAtMs ?? null, 1 / LISTS_PER_ROUND))
      .sort((a, b) => (a.tracked.listedAtMs ?? 0) - (b.tracked.listedAtMs ?? 0));
  // A container that was killed stays on as an exited one.
  const close = new Set(
    [
      ...urgent,
      ...due.filter(({ tracked }) => tracked.brief.problems.length > 0),
      ...shrinking.filter(({ tracked }) => shortageAmong(tracked.brief.problems)),
      ...candidates.filter((each) => hasRisen(each, 'exitedContainers')),
      ...unlisted(due).slice(
        0,
        isRoutine ? Math.ceil(candidates.length / NODES_PER_ROUTINE_LIST) : 0,
      ),
      ...unlisted(candidates.filter(({ latest }) => (latest.reading.exitedContainers ?? 0) > 0)),
    ].slice(0, maxCloseLooks(candidates.length)),
  );
  // A leak's severity depends on the room that its node has left.
  const leaking = due.filter(({ tracked }) => kubeletOf(tracked.brief).leak);
  const routine = isRoutine ? [...moved, ...due] : leaking;
  const accounts = [...new Set([...urgent, ...close, ...shrinking, ...routine])].slice(
    0,
    MAX_ACCOUNTS,
  );
  const looks = new Map(
    accounts.map((each): [AnsweredNode, Look] => [each, close.has(each) ? 'close' : 'account']),
  );
  for (const each of isRoutine ? candidates : []) {
    const { surveyedAtMs, glancedAtMs = 0, room, brief } = each.tracked;
    const isDue = hasWaited(each, Math.max(surveyedAtMs ?? 0, glancedAtMs), 1 / GLANCES_PER_ROUND);
    if (room && !looks.has(each) && (isDue || shortageAmong(brief.problems)))
      looks.set(each, 'glance');
  }
  return looks;
}

/** A first line that names a pod should have its limit too, and only a close look tells tmpfs from cache. */
export function needsCloseLook(before: NodeBrief, now: NodeBrief): boolean {
  const shortage = shortageAmong(now.problems);
  return !!shortage && shortage.code !== shortageAmong(before.problems)?.code;
}

function isShort(candidate: AnsweredNode, isJudged: boolean): boolean {
  const { latest, tracked } = candidate;
  const { problems } = tracked.brief;
  const isNews = !hasProblem(problems, 'memory-pressure');
  const isPressed = latest.pressure === true && (isNews || isJudged);
  return isPressed || hasProblem(problems, 'filling') || hasRisen(candidate, 'evictions');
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
