import pMap from 'p-map';
import type { Catalogue } from '../../core/diagnosis/catalogue.ts';
import { SPECS } from '../../core/diagnosis/components/components.ts';
import type { ComponentSpec } from '../../core/diagnosis/components/spec.ts';
import { type Siblings, withSiblings } from '../../core/diagnosis/node/siblings.ts';
import type { Peers } from '../../core/diagnosis/peers.ts';
import type { Account } from '../../core/node/account.ts';
import { isSameProcess } from '../../core/node/reading.ts';
import { kubeletOf } from '../../core/node/report.ts';
import { MINUTE_MS } from '../../core/node/units.ts';
import type { HandBack } from '../../platform/jobs/jobs.ts';
import type { Cluster } from '../../platform/kube/cluster.ts';
import { ownTurn } from '../../platform/system/event-loop.ts';
import {
  chooseToJudge,
  chooseToSurvey,
  hasNewConditions,
  metricsProbe,
  type Probe,
  type Roster,
  roundMs,
  trackedAt,
  trackedOf,
} from '../nodes/index.ts';
import { Backfill } from './backfill.ts';
import { isUnread, NOT_REACHED, readNodes } from './read-nodes.ts';
import { memberOf, type NamedMember, newlyImplicated, peersAmong } from './rules/cluster-peers.ts';
import { profile } from './sweep-profiles.ts';
import { type Answer, record, type Run, type SweepParts } from './sweep-run.ts';

/** Enough to hide the store's latency, and so the most histories in memory at once. */
const JUDGED_AT_ONCE = 8;
/** Summaries that hang must not hold up a sweep's alerts, so none is asked for after this long. */
const SURVEYS_FOR_MS = MINUTE_MS;
/** Each is a range query, so a large cluster gets its past from Prometheus over several sweeps. */
const MAX_BACKFILLS = 200;

/** One pass over a cluster: read all, judge some, profile a few. Throws once it is aborted. */
export async function sweep(
  parts: SweepParts,
  cluster: Cluster,
  signal: AbortSignal,
  handBack?: HandBack,
): Promise<Roster | null> {
  const [listed, stored] = await Promise.all([
    cluster.nodes.list(),
    parts.nodes.roster(cluster.name),
  ]);
  const startMs = parts.clock.nowMs();
  const known: Roster = new Map(
    [...stored].map(([name, node]) => [name, trackedAt(node, startMs)]),
  );
  const readsByNode = await readNodes(cluster, listed, { roster: known, signal });
  await ownTurn();
  signal.throwIfAborted();
  if (isUnread(readsByNode) && (await handBack?.())) return null;

  const nowMs = parts.clock.nowMs();
  const roster: Roster = new Map();
  const answers: Answer[] = [];
  const silences: Probe[] = [];
  for (const node of listed) {
    const read = readsByNode.get(node.name);
    const before = trackedOf(node, known.get(node.name) ?? null);
    const tracked = read ? { ...before, triedAtMs: nowMs } : before;
    roster.set(node.name, tracked);
    if (read?.ok) {
      answers.push({
        node,
        tracked,
        vitals: { reading: read.value, pressure: node.memoryPressure },
      });
    } else {
      silences.push(metricsProbe({ cluster, node }, read ?? NOT_REACHED, nowMs));
    }
  }

  const siblings = await parts.nodes.siblings(cluster.name);
  const spec = SPECS.kubelet;
  const { members, peers: first } = await compare(spec, parts.catalogue, answers, roster);
  const repository = parts.nodes.during({ roster, siblings, peers: first });
  const backfill = new Backfill(cluster.sources.kubelet, roster);
  const run = { ...parts, cluster, roster, repository, backfill, nowMs, signal };
  await pMap(silences, (probe) => record(run, probe), { concurrency: JUDGED_AT_ONCE });
  const implicated = newlyImplicated(spec, members, await parts.nodes.peers(cluster.name), first);
  const surveyed = await judgeAnswers(run, answers, implicated);
  if (surveyed.size > 0)
    await parts.nodes.saveSiblings(cluster.name, withSiblings(siblings, surveyed));
  await profile(run, answers);
  const peers = await spreadProofs(run, answers, { peers: first, siblings });

  const departed = new Set([...known.keys()].filter((name) => !roster.has(name)));
  for (const node of departed) {
    await parts.nodes.markDeparted({ cluster: cluster.name, node }, nowMs);
    await ownTurn();
  }
  await parts.nodes.limitDeparted(cluster.name, departed, known.size);
  signal.throwIfAborted();
  await parts.nodes.savePeers(cluster.name, peers);
  return parts.nodes.saveRoster(cluster.name, roster, departed);
}

/** Each pass over thousands of nodes takes tens of milliseconds, so commands get in between them. */
async function compare(
  spec: ComponentSpec,
  catalogue: Catalogue,
  answers: readonly Answer[],
  roster: Roster,
): Promise<{ members: NamedMember[]; peers: Peers }> {
  await ownTurn();
  const members = membersOf(spec, answers, roster);
  await ownTurn();
  const peers = peersAmong(spec, catalogue, members);
  await ownTurn();
  return { members, peers };
}

function membersOf(spec: ComponentSpec, answers: readonly Answer[], roster: Roster): NamedMember[] {
  return answers.map(({ node, vitals: { reading } }) => {
    const tracked = roster.get(node.name);
    const startMs = tracked?.judged?.reading.processStartMs ?? null;
    const leak = isSameProcess(startMs, reading.processStartMs)
      ? tracked && kubeletOf(tracked.brief).leak
      : null;
    return memberOf(spec, node, reading, leak ?? null);
  });
}

/** Judges again the nodes that fit a cause which this sweep's profiles proved on others. */
async function spreadProofs(
  run: Run,
  answers: readonly Answer[],
  before: { readonly peers: Peers; readonly siblings: Siblings },
): Promise<Peers> {
  const { cluster, roster, nowMs } = run;
  const spec = SPECS.kubelet;
  const { members, peers } = await compare(spec, run.catalogue, answers, roster);
  const implicated = newlyImplicated(spec, members, before.peers, peers);
  const informed = { ...run, repository: run.nodes.during({ ...before, roster, peers }) };
  const judgeAgain = async ({ node, vitals }: Answer): Promise<void> => {
    // A node that has been profiled since has a later reading.
    const latest = roster.get(node.name)?.judged?.reading;
    const value = latest && latest.atMs > vitals.reading.atMs ? latest : vitals.reading;
    await record(informed, metricsProbe({ cluster, node }, { ok: true, value }, nowMs));
  };
  const chosen = answers.filter(({ node }) => implicated.has(node.name));
  await pMap(chosen, judgeAgain, { concurrency: JUDGED_AT_ONCE });
  return peers;
}

/** Returns the accounts of the nodes that were surveyed. */
async function judgeAnswers(
  run: Run,
  answers: readonly Answer[],
  implicated: ReadonlySet<string>,
): Promise<Map<string, Account>> {
  const { config, cluster, roster, nowMs } = run;
  const unfilled = answers.filter(({ tracked }) => !tracked.backfilled);
  const toBackfill = new Set(cluster.config.PROMETHEUS_URL ? unfilled.slice(0, MAX_BACKFILLS) : []);
  const judged = new Set([
    ...chooseToJudge(answers, config.SWEEP_INTERVAL, config.clusters.length),
    ...answers.filter(hasNewConditions),
    ...answers.filter(({ node }) => implicated.has(node.name)),
    ...toBackfill,
  ]);
  await ownTurn();
  const surveys = chooseToSurvey(answers, {
    judged,
    roundMs: roundMs(config.SWEEP_INTERVAL),
    isRoutine: cluster.config.WATCH.some((watched) => watched !== 'kubelet'),
  });
  const chosen = new Set([...surveys.keys(), ...judged]);
  for (const answer of answers) {
    if (chosen.has(answer)) continue;
    const { node, tracked, vitals } = answer;
    roster.set(node.name, { ...tracked, pending: [...tracked.pending, vitals.reading] });
  }

  await ownTurn();
  const accounts = new Map<string, Account>();
  const lastSurveyMs = performance.now() + SURVEYS_FOR_MS;
  const judgeOne = async (answer: Answer): Promise<void> => {
    const { node, tracked, vitals } = answer;
    const past = toBackfill.has(answer) ? await run.backfill.history(node) : null;
    const wanted = performance.now() < lastSurveyMs ? surveys.get(answer) : undefined;
    const survey = wanted && (await cluster.sources.kubelet.survey(node, wanted));
    roster.set(node.name, {
      ...tracked,
      backfilled: tracked.backfilled || (past !== null && !past.isOutage),
      // Noted whatever came of it, so that a node without a summary is not asked at every sweep.
      surveyedAtMs: survey ? vitals.reading.atMs : tracked.surveyedAtMs,
    });
    const read = { ok: true, value: vitals.reading } as const;
    const more = { sourceHistory: past?.readings, survey };
    const assessed = await record(run, metricsProbe({ cluster, node }, read, nowMs, more));
    const account = assessed.accounts.at(-1);
    if (survey && account) accounts.set(node.name, account);
  };
  await pMap(chosen, judgeOne, { concurrency: JUDGED_AT_ONCE });
  return accounts;
}
