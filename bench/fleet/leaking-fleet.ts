import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { BUILT_IN_CATALOGUE as catalogue } from '../../src/core/diagnosis/catalogue.ts';
import { formatBytes, MIB } from '../../src/core/node/units.ts';
import { startReplayCluster } from '../../src/demo/cluster/replay-cluster.ts';
import { APPROVER, textOf } from '../../src/demo/slack/stand-in.ts';
import { briefsOf } from '../../src/features/nodes/rules/tracked-node.ts';
import { summarise } from '../../src/features/sweep/rules/sweep-summary.ts';
import { sweep } from '../../src/features/sweep/sweep.ts';
import { loadConfig } from '../../src/platform/config/config.ts';
import { openClusters } from '../../src/platform/open-clusters.ts';
import { openStore } from '../../src/platform/store/open-store.ts';
import { SYSTEM_CLOCK } from '../../src/platform/system/clock.ts';
import { createLog } from '../../src/platform/system/log.ts';
import { findOnPath } from '../../test/support/programs.ts';
import { infoOf, startRedis, tell } from '../../test/support/redis.ts';
import { kubeletOn } from '../../test/support/stores.ts';
import { startBot } from './bot-process.ts';
import type { Figure } from './figure.ts';
import { growing, SWEEP_INTERVAL_MS, weekOfLeak } from './recorded-bodies.ts';
import { storageOn } from '../../test/support/storage.ts';

const NODES = 5000;
/** One round of judging, after which as many readings wait in the roster as ever do. */
const SWEEPS = 12;
const LIMIT_BYTES = 150 * MIB;
const VALUES = new URL('../../manifests/chart/values.yaml', import.meta.url);

/**
 * Every node leaks, on a Valkey with the chart's limit. The week is not run sweep by sweep. Each
 * node is given what a week of readings thins to, and the last hour is 12 real sweeps, which between
 * them profile every node once. (At the default pace, a week profiles each eight times.) All nodes
 * share one recorded kubelet's profiles, decoded once. No node leaves, and no alert is posted.
 */
export async function leakingFleet(): Promise<Figure[]> {
  const program = findOnPath(['valkey-server']);
  if (!program) {
    console.log('SKIPPED  A fleet in which every node leaks: it needs valkey-server');
    return [];
  }
  const { maxMemory } = parse(readFileSync(VALUES, 'utf8')).state.valkey;
  const args = ['--maxmemory', maxMemory, '--maxmemory-policy', 'noeviction'];
  const valkey = await startRedis({ program, args });
  const replay = await startReplayCluster({
    downtimeMs: 200,
    nodes: Array.from({ length: NODES }, (_, index) => ({
      name: `node-${index}`,
      recording: 'context-leak' as const,
      version: 'v1.36.1',
    })),
  });
  const env = { KUBECONFIG: replay.kubeconfig, REDIS_URL: valkey.url };
  try {
    const { leaking, whole, profiles } = await simulateWeek(env);
    const [usedBytes, rssBytes] = [
      await infoOf(valkey, 'used_memory'),
      await infoOf(valkey, 'used_memory_rss'),
    ];
    const atLimit = await pauseAndRestart(env, 'node-0');
    await tell(valkey, 'CONFIG', 'SET', 'maxmemory', usedBytes - 10 * MIB);
    const whenFull = await pauseAndRestart(env, 'node-1');
    return [
      {
        what: `Valkey (maxmemory ${maxMemory}) after a simulated week in which 5,000 nodes leak`,
        measured: `${formatBytes(usedBytes)} used, RSS ${formatBytes(rssBytes)}; ${leaking} leaking, ${whole} whole histories, ${profiles} profiles kept`,
        target: 'under 150 MiB, with nothing given up',
        holds: usedBytes < LIMIT_BYTES && leaking === NODES && whole === NODES,
      },
      { what: '`pause` and a restart on that store', ...atLimit },
      { what: 'The same, with maxmemory 10 MiB below what it holds', ...whenFull },
    ];
  } finally {
    await replay.close();
    await valkey.stop();
  }
}

async function simulateWeek(env: Record<string, string>) {
  const config = loadConfig({ ...env, SWEEP_MAX_PROFILES: `${Math.ceil(NODES / SWEEPS)}` });
  const endMs = Date.now();
  let nowMs = endMs - SWEEPS * SWEEP_INTERVAL_MS;
  const clock = { ...SYSTEM_CLOCK, nowMs: () => nowMs };
  const log = createLog({ level: 'warn' });
  const store = await openStore(config, log);
  const storage = storageOn(store, log);
  const real = (await openClusters(config, clock))[0]!;
  try {
    const nodes = await real.nodes.list();
    const measured = await real.source.measure(nodes[0]!);
    const readingAt = (atMs: number) => growing(measured.parts.reading!, atMs, endMs);
    const past = weekOfLeak(measured.parts.reading!, endMs, nowMs);
    for (const { name, uid } of nodes)
      await storage.nodes.seed(kubeletOn(real.name, name), uid, past);

    const kubelet = { ...real.source };
    kubelet.measure = async () => ({
      ...measured,
      parts: { ...measured.parts, reading: readingAt(nowMs) },
    });
    kubelet.readings = async (some, each) => {
      for (const node of some) each(node, { ok: true, value: readingAt(nowMs) });
    };
    const cluster = { ...real, source: kubelet };
    const parts = { ...storage, config, clusterCount: 1, catalogue, clock };
    for (let sweeps = 0; sweeps < SWEEPS; sweeps++) {
      nowMs += SWEEP_INTERVAL_MS;
      const roster = await sweep(parts, cluster);
      const timing = { triedAtMs: nowMs, durationMs: 0 };
      await storage.tables.sweeps.set(
        real.name,
        summarise(briefsOf(roster.values()), timing, null),
      );
    }

    let whole = 0;
    for (const { name } of nodes) {
      const history = await storage.nodes.history(kubeletOn(real.name, name));
      if (history?.baseline && history.readings.length === past.length) whole++;
    }
    const leaking = (await storage.tables.sweeps.get(real.name))!.counts.leak;
    return { leaking, whole, profiles: (await store.keys('leak-profiles:')).length };
  } finally {
    real.api.close();
    await store.close();
  }
}

/** Through the built bot and the Slack stand-in. */
async function pauseAndRestart(
  env: Record<string, string>,
  node: string,
): Promise<Omit<Figure, 'what'>> {
  const bot = await startBot({
    ...env,
    SWEEP_INTERVAL: '0',
    RESTART_APPROVERS: APPROVER,
    RESTART_SETTLE: '0',
  });
  const { slack } = bot;
  async function ask(text: string, answer: RegExp) {
    const from = slack.messages.length;
    const find = () => slack.messages.slice(from).find((each) => answer.test(textOf(each)));
    await slack.command(text);
    await bot.until(() => find() !== undefined);
    return find()!;
  }
  const target = 'both work';
  try {
    await ask('pause', /are paused/);
    await ask('resume', /are resumed/);
    const request = await ask(`restart ${node}`, /needs approval/);
    await slack.click(request, 'restart.approve');
    await bot.until(() => /kubelet restarted/.test(textOf(request)));
    return { measured: 'paused, resumed and restarted', target, holds: true };
  } catch {
    return { measured: `stuck at: ${slack.messages.map(textOf).at(-1)}`, target, holds: false };
  } finally {
    await bot.close();
  }
}
