import { setImmediate as yieldTurn } from 'node:timers/promises';
import pMap from 'p-map';
import type { Checker } from '../check/checker.ts';
import type { SavedProfiles } from '../check/saved-profiles.ts';
import type { Clock } from '../clock.ts';
import type { Cluster } from '../cluster/cluster.ts';
import type { NodeInfo } from '../cluster/node.ts';
import type { Reading } from '../cluster/reading.ts';
import type { Config } from '../config.ts';
import { type Catalogue, isAffectedVersion } from '../diagnosis/catalogue.ts';
import { type Peers, summarisePeers } from '../diagnosis/peers.ts';
import { attempt } from '../problem.ts';
import type { FleetMemory } from './fleet-memory.ts';
import {
  type Context,
  judgeByMetrics,
  judgeByProfiles,
  noteSilence,
  trackedOf,
  vitalsOf,
} from './judge.ts';
import { NOT_REACHED, readNodes } from './read-nodes.ts';
import type { Roster, Tracked, Vitals } from './tracked.ts';
import { chooseToJudge, chooseToProfile, roundMs } from './triage.ts';

/** Enough to hide the store's latency, and so the most histories in memory at once. */
const JUDGED_AT_ONCE = 8;

/** Each is a range query, so a large cluster gets its past from Prometheus over several sweeps. */
const MAX_BACKFILLS = 200;

export interface SweepParts {
  readonly config: Pick<Config, 'SWEEP_INTERVAL' | 'SWEEP_MAX_PROFILES'>;
  readonly memory: FleetMemory;
  readonly checker: Pick<Checker, 'check'>;
  readonly catalogue: Catalogue;
  readonly savedProfiles: Pick<SavedProfiles, 'save'>;
  readonly clock: Clock;
}

interface Answer {
  readonly node: NodeInfo;
  readonly reading: Reading;
  readonly vitals: Vitals;
  readonly tracked: Tracked;
}

interface Run extends SweepParts, Context {
  readonly roster: Roster;
  readonly signal: AbortSignal;
}

/** One pass over a cluster: read all, judge some, profile a few. Throws once it is aborted. */
export async function sweep(
  parts: SweepParts,
  cluster: Cluster,
  signal: AbortSignal,
): Promise<Roster> {
  const { memory, clock } = parts;
  const [nodes, known] = await Promise.all([cluster.nodes.list(), memory.roster(cluster.name)]);
  const readingsByNode = await readNodes(cluster, nodes, { roster: known, signal });
  signal.throwIfAborted();

  const nowMs = clock.nowMs();
  const roster: Roster = new Map();
  const answers: Answer[] = [];
  for (const node of nodes) {
    const outcome = readingsByNode.get(node.name);
    const before = trackedOf(node, known.get(node.name));
    const tracked = outcome ? { ...before, triedAtMs: nowMs } : before;
    if (outcome?.ok) {
      const reading = outcome.value;
      answers.push({ node, reading, tracked, vitals: vitalsOf(node, reading) });
    } else {
      roster.set(node.name, noteSilence(node, tracked, outcome?.problem ?? NOT_REACHED, nowMs));
    }
  }
  const peers = peersAmong(answers, known);
  await memory.savePeers(cluster.name, peers);

  const run = { ...parts, cluster, peers, roster, signal };
  await judge(run, answers);
  await profile(run, answers);
  for (const name of known.keys()) {
    if (roster.has(name)) continue;
    await memory.markDeparted(cluster.name, name, nowMs);
    await yieldTurn();
  }
  signal.throwIfAborted();
  await memory.savePeers(cluster.name, peersAmong(answers, roster));
  await memory.saveRoster(cluster.name, roster);
  return roster;
}

/** A leaking kubelet is no yardstick. */
function peersAmong(answers: readonly Answer[], roster: Roster): Peers {
  return summarisePeers(
    answers
      .filter(({ node }) => !roster.get(node.name)?.standing.leak)
      .map(({ node, reading }) => ({ name: node.name, reading })),
  );
}

async function judge(run: Run, answers: readonly Answer[]): Promise<void> {
  const { config, cluster, memory, roster, signal } = run;
  const unfilled = answers.filter(({ tracked }) => !tracked.backfilled);
  const toBackfill = new Set(cluster.config.PROMETHEUS_URL ? unfilled.slice(0, MAX_BACKFILLS) : []);
  const chosen = new Set([...chooseToJudge(answers, config.SWEEP_INTERVAL), ...toBackfill]);
  for (const answer of answers) {
    if (chosen.has(answer)) continue;
    const { node, tracked, vitals } = answer;
    roster.set(node.name, { ...tracked, pending: [...tracked.pending, vitals.reading] });
  }
  const judgeOne = async (answer: Answer): Promise<void> => {
    signal.throwIfAborted();
    const { node, reading } = answer;
    // A failed query is not repeated: the bot's own history fills in, and a check asks afresh.
    const older = toBackfill.has(answer) ? await attempt(cluster.kubelets.history(node)) : null;
    const tracked = older ? { ...answer.tracked, backfilled: true } : answer.tracked;
    const dossier = await memory.dossier(cluster.name, node);
    const after = judgeByMetrics(
      run,
      { node, tracked, dossier },
      reading,
      older?.ok ? older.value : [],
    );
    await memory.saveDossier(cluster.name, node.name, after.dossier);
    roster.set(node.name, after.tracked);
    // SQLite answers at once, so nothing else here would let a command in.
    await yieldTurn();
  };
  await pMap(chosen, judgeOne, { concurrency: JUDGED_AT_ONCE });
}

async function profile(run: Run, answers: readonly Answer[]): Promise<void> {
  const { config, cluster, catalogue, memory, checker, savedProfiles, roster, signal } = run;
  if (config.SWEEP_MAX_PROFILES === 0) return;
  // Prometheus has no profiles, but a whole check still finds how much room a leak has left.
  const hasProfiles = cluster.config.KUBELET_ACCESS !== 'none';
  const candidates = answers
    .filter(({ node }) => !node.leaving)
    .map((answer) => ({ ...answer, tracked: roster.get(answer.node.name) ?? answer.tracked }))
    .filter(({ tracked }) => hasProfiles || tracked.standing.verdict !== 'healthy');
  const versions = new Set(answers.map(({ node }) => node.kubeletVersion));
  const affected = new Set(
    [...versions].filter((version) => isAffectedVersion(catalogue, version)),
  );
  const chosen = chooseToProfile(candidates, {
    max: config.SWEEP_MAX_PROFILES,
    roundMs: roundMs(config.SWEEP_INTERVAL),
    isAffected: (version) => affected.has(version),
  });
  // One at a time: decoding holds the event loop for tens of milliseconds, and two would add up.
  for (const { node, tracked, vitals } of chosen) {
    signal.throwIfAborted();
    const checked = await checker.check(cluster, node);
    const dossier = await memory.dossier(cluster.name, node);
    const tried = { ...tracked, profiled: vitals };
    const after = judgeByProfiles(run, { node, tracked: tried, dossier }, checked);
    await memory.saveDossier(cluster.name, node.name, after.dossier);
    if (checked.diagnosis.leak) await savedProfiles.save(cluster, node, checked.raw);
    roster.set(node.name, after.tracked);
  }
}
