import pMap from 'p-map';
import { withSiblings } from '../../core/diagnosis/node/siblings.ts';
import type { Account } from '../../core/node/account.ts';
import { ProblemError } from '../../core/node/problem.ts';
import { MINUTE_MS } from '../../core/node/units.ts';
import type { Cluster, Look, Survey } from '../../platform/kube/cluster.ts';
import { isShrinking, type Roster, trackedAt } from '../nodes/index.ts';
import { Backfill } from './backfill.ts';
import { ownFaultIn, readNodes } from './read-nodes.ts';
import {
  chooseToSurvey,
  hasNewConditions,
  maxCloseLooks,
  needsCloseLook,
} from './rules/surveys.ts';
import { type AnsweredNode, chooseToJudge, roundMs } from './rules/triage.ts';
import { profileAll, profileSome } from './sweep-profiles.ts';
import { type SweepOptions, type SweepParts, SweepRun } from './sweep-run.ts';

/** Enough to hide the store's latency, and so the most histories in memory at once. */
const JUDGED_AT_ONCE = { concurrency: 8 };
/** Summaries that hang must not hold up a sweep's alerts, so none is asked for after this long. */
const SURVEYS_FOR_MS = MINUTE_MS;
/** Each is a range query, so a large cluster gets its past from Prometheus over several sweeps. */
const MAX_BACKFILLS = 200;

/**
 * One pass over a cluster: read every node, judge some, profile a few, and judge again the nodes
 * that fit a leak which those profiles proved. Throws once it is aborted or handed back.
 */
export async function sweep(
  parts: SweepParts,
  cluster: Cluster,
  options: SweepOptions = {},
): Promise<Roster> {
  const { nodes, clock } = parts;
  const { signal, handBack, scan } = options;
  const [listed, stored, peers, siblings] = await Promise.all([
    cluster.nodes.list({ selector: scan?.selector ?? undefined }),
    nodes.roster(cluster.name),
    nodes.peers(cluster.name),
    nodes.siblings(cluster.name),
  ]);
  const startMs = clock.nowMs();
  const roster = new Map([...stored].map(([name, node]) => [name, trackedAt(node, startMs)]));
  scan?.progress?.plan(listed.length + Math.min(listed.length, parts.config.SWEEP_MAX_PROFILES));
  const onRead = (): void => scan?.progress?.step();
  const readsByNode = await readNodes(cluster, listed, { roster, signal, onRead });
  signal?.throwIfAborted();
  const ownFault = ownFaultIn(readsByNode);
  if (ownFault && (await handBack?.())) throw new ProblemError(ownFault);

  const run = new SweepRun(parts, cluster, options, { roster, peers, siblings });
  for (const node of listed) run.enrol(node, readsByNode.get(node.name));
  const backfill = new Backfill(cluster.source);
  const implicated = await run.compare();
  await pMap(run.silences, ({ node, read }) => run.judge(node, read), JUDGED_AT_ONCE);
  const accounts = await judgeAnswers(run, implicated, backfill);
  if (accounts.size > 0) await nodes.saveSiblings(cluster.name, withSiblings(siblings, accounts));
  await (scan ? profileAll(run) : profileSome(run, backfill));
  const proven = await run.compare();
  await (scan ? finishScan(run, proven) : spreadProofs(run, proven));
  return run.save();
}

/** Judges the nodes whose turn it is, and returns the accounts of those that were surveyed. */
async function judgeAnswers(
  run: SweepRun,
  implicated: ReadonlySet<string>,
  backfill: Backfill,
): Promise<Map<string, Account>> {
  const { cluster, answers } = run;
  const { config, clusterCount } = run.parts;
  // A scan keeps nothing, so it asks for no past or account that only later sweeps would use.
  const isKept = !run.options.scan;
  const unfilled = answers.filter(({ tracked }) => !tracked.backfilled);
  const hasPast = isKept && cluster.config.PROMETHEUS_URL !== null;
  const toBackfill = new Set(hasPast ? unfilled.slice(0, MAX_BACKFILLS) : []);
  const judged = new Set([
    ...chooseToJudge(answers, config.SWEEP_INTERVAL, clusterCount),
    ...answers.filter(hasNewConditions),
    ...answers.filter(({ node }) => implicated.has(node.name)),
    ...toBackfill,
  ]);
  const surveys = chooseToSurvey(answers, {
    judged,
    roundMs: roundMs(config.SWEEP_INTERVAL),
    isRoutine: isKept && cluster.config.WATCH.some((watched) => watched !== 'kubelet'),
  });
  const chosen = new Set([...surveys.keys(), ...judged]);
  const skip = (answer: AnsweredNode): void =>
    run.note(answer, { pending: [...answer.tracked.pending, answer.latest.reading] });
  for (const answer of answers.filter((each) => !chosen.has(each))) skip(answer);

  const accounts = new Map<string, Account>();
  const lastSurveyMs = performance.now() + SURVEYS_FOR_MS;
  let secondLooks = maxCloseLooks(answers.length);
  const judgeOne = async (answer: AnsweredNode): Promise<void> => {
    const { node, tracked } = answer;
    const { reading } = answer.latest;
    const past = toBackfill.has(answer) ? await backfill.history(node) : null;
    if (past && !past.isOutage) run.note(answer, { backfilled: true });
    const look = performance.now() < lastSurveyMs ? surveys.get(answer) : undefined;
    const survey = await surveyFor(run, answer, look);
    if (!survey && !judged.has(answer)) return skip(answer);
    const read = { ok: true, value: reading } as const;
    let found = await run.judge(node, read, { sourceHistory: past?.readings, survey });
    if (
      survey &&
      look !== 'close' &&
      needsCloseLook(tracked.brief, found.report) &&
      secondLooks-- > 0
    )
      found = await run.judge(node, read, { survey: await surveyFor(run, answer, 'close') });
    const account = found.accounts.at(-1);
    if (survey && account) accounts.set(node.name, account);
  };
  await pMap(chosen, judgeOne, JUDGED_AT_ONCE);
  return accounts;
}

/** The time is noted whatever came of it, so that a node without a summary is not asked at every sweep. */
async function surveyFor(
  run: SweepRun,
  answer: AnsweredNode,
  look: Look | undefined,
): Promise<Survey | undefined> {
  if (!look) return undefined;
  const { atMs } = answer.latest.reading;
  const survey = await run.cluster.source.survey(answer.node, look);
  if (look === 'glance') {
    run.note(answer, { glancedAtMs: atMs });
    const isLosingRoom = isShrinking(answer.tracked.room, atMs, survey.memory);
    return isLosingRoom ? surveyFor(run, answer, 'account') : undefined;
  }
  run.note(answer, { surveyedAtMs: atMs, ...(look === 'close' && { listedAtMs: atMs }) });
  return survey;
}

/** Judges again the nodes that fit a cause which this sweep's profiles proved on others. */
async function spreadProofs(run: SweepRun, implicated: ReadonlySet<string>): Promise<void> {
  const judgeAgain = async (answer: AnsweredNode): Promise<void> => {
    const { reading } = answer.latest;
    // A node that has been profiled since has a later reading.
    const judged = run.current(answer).judged?.reading;
    await run.judge(answer.node, {
      ok: true,
      value: judged && judged.atMs > reading.atMs ? judged : reading,
    });
  };
  await pMap(
    run.answers.filter(({ node }) => implicated.has(node.name)),
    judgeAgain,
    JUDGED_AT_ONCE,
  );
}

/**
 * Spreads the proofs too, and surveys what a later sweep would have. Without the memory that its
 * node has left, a leak that is minutes from evictions would be `low`.
 */
async function finishScan(run: SweepRun, implicated: ReadonlySet<string>): Promise<void> {
  const { source, config } = run.cluster;
  const judgeAgain = async (answer: AnsweredNode): Promise<void> => {
    const { node, latest } = answer;
    const { brief, profiled } = run.current(answer);
    // A container that was killed stays on as an exited one, and only the list of pods says why.
    const withPods = brief.problems.length > 0 || (latest.reading.exitedContainers ?? 0) > 0;
    if (profiled || (brief.status === 'ok' && !withPods && !implicated.has(node.name))) return;
    const survey = await source.survey(node, withPods ? 'close' : 'account');
    await run.judge(node, { ok: true, value: latest.reading }, { survey });
  };
  await pMap(run.answers, judgeAgain, { concurrency: config.SWEEP_CONCURRENCY });
}
