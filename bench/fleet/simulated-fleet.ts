import { execFileSync, fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { BUILT_IN_CATALOGUE } from '../../src/core/diagnosis/catalogue.ts';
import type { NodeInfo } from '../../src/core/node/node.ts';
import { DAY_MS } from '../../src/core/node/units.ts';
import { sweep } from '../../src/features/sweep/sweep.ts';
import { loadConfig } from '../../src/platform/config/config.ts';
import { openClusters } from '../../src/platform/open-clusters.ts';
import { openStore } from '../../src/platform/store/open-store.ts';
import { SYSTEM_CLOCK } from '../../src/platform/system/clock.ts';
import { createLog } from '../../src/platform/system/log.ts';
import { startRedis } from '../../test/support/redis.ts';
import { storageOn } from '../../test/support/storage.ts';
import { kubeletOn } from '../../test/support/stores.ts';
import type { Change } from './cluster-server.ts';
import {
  LEAK,
  monthOfAccounts,
  monthOfHistory,
  readingsOf,
  SWEEP_INTERVAL_MS,
  WEEK_MS,
  weekOfLeak,
} from './recorded-bodies.ts';

export const CLUSTER = 'simulated';

/** Only so many nodes are seeded and aged. The fewest of which a sweep judges one in twelve. */
const ORIGINALS = 480;

export interface FleetOptions {
  readonly size: number;
  readonly redis: boolean;
  /** Each has `size` nodes. */
  readonly clusters?: number;
  /** Every kubelet has leaked for a week, up to now. Such a fleet is for a real bot to sweep. */
  readonly isLeaking?: boolean;
  /** Without it no node has been seen before. */
  readonly hasHistory?: boolean;
  /** Without it the bot watches kubelets alone, and has no accounts. */
  readonly wholeNode?: boolean;
  /** Metrics without their histograms. */
  readonly isBare?: boolean;
}

export type SimulatedFleet = Awaited<ReturnType<typeof startSimulatedFleet>>;

/**
 * A cluster in another process, and a store that holds 30 days of every node. Its clock starts a day
 * ago, and moves on by five minutes for each sweep.
 */
export async function startSimulatedFleet({
  size,
  redis,
  clusters: count = 1,
  isLeaking = false,
  hasHistory = true,
  wholeNode = true,
  isBare = false,
}: FleetOptions) {
  const folder = mkdtempSync(join(tmpdir(), 'kubelet-check-bench-'));
  let nowMs = Date.now() - (isLeaking ? SWEEP_INTERVAL_MS : DAY_MS);
  const processStartMs = nowMs - (isLeaking ? WEEK_MS : 40 * DAY_MS);
  const ca = makeCertificate(folder);
  const server = fork(new URL('cluster-server.ts', import.meta.url), [
    JSON.stringify({ folder, size, processStartMs, isBare }),
  ]);
  const [port] = await once(server, 'message');
  const url = `https://127.0.0.1:${port}`;
  const redisServer = redis ? await startRedis() : null;
  const env = {
    KUBECONFIG: writeKubeconfig(folder, url),
    CLUSTERS: Array.from({ length: count }, (_, at) => `${CLUSTER}${at || ''}=${CLUSTER}`).join(),
    DATA_DIR: folder,
    ...(!wholeNode && { WATCH: 'kubelet' }),
    ...(redisServer && { REDIS_URL: redisServer.url }),
  };

  const config = loadConfig({ ...env, SWEEP_MAX_PROFILES: '0' });
  const clock = { ...SYSTEM_CLOCK, nowMs: () => nowMs };
  const log = createLog({ level: 'warn' });
  const store = await openStore(config, log);
  const storage = storageOn(store, log);
  const [cluster] = await openClusters({ ...config, clusters: config.clusters.slice(0, 1) }, clock);
  const names = Array.from({ length: size }, (_, index) => `node-${index}`);
  const readings = readingsOf(processStartMs);
  const history = isLeaking ? weekOfLeak(LEAK.reading, nowMs) : monthOfHistory(readings, nowMs);
  const accounts = wholeNode ? monthOfAccounts(nowMs) : [];
  for (const name of hasHistory ? names.slice(0, ORIGINALS) : []) {
    const uid = name.replace('node', 'uid');
    await storage.nodes.seed(kubeletOn(CLUSTER, name), uid, history, accounts);
  }

  /** Five minutes pass. */
  async function advance(change: Change = {}): Promise<number> {
    nowMs += SWEEP_INTERVAL_MS;
    server.send(change);
    return (await once(server, 'message'))[0];
  }

  let originals: NodeInfo[] | undefined;
  /** Five minutes pass, and a sweep is handed its readings: a cheap way to age the store. */
  async function fastForward() {
    const round = await advance();
    const source = { ...cluster.source };
    source.readings = async (nodes, each) => {
      for (const [index, node] of nodes.entries()) {
        const value = { ...readings[(index + round) % readings.length]!, atMs: nowMs };
        each(node, { ok: true, value });
      }
    };
    const parts = { ...storage, config, clusterCount: count, catalogue: BUILT_IN_CATALOGUE, clock };
    const nodes = Object.create(cluster.nodes);
    nodes.list = async () => (originals ??= (await cluster.nodes.list()).slice(0, ORIGINALS));
    await sweep(parts, { ...cluster, nodes, source });
  }

  /** Gives the other nodes copies of the originals' records. */
  async function copyNodes() {
    const roster = await storage.nodes.roster(CLUSTER);
    for (let index = ORIGINALS; index < size; index++) {
      const [from, to] = [`node-${index % ORIGINALS}`, `node-${index}`];
      const renamed = (text: string) => text.replaceAll(/"(node|uid)-\d+"/g, `"$1-${index}"`);
      const history = await store.get(`node:${CLUSTER}/${from}`);
      if (history) await store.set(`node:${CLUSTER}/${to}`, renamed(history));
      if (roster.has(from)) roster.set(to, JSON.parse(renamed(JSON.stringify(roster.get(from)))));
    }
    await storage.nodes.saveRoster(CLUSTER, roster, new Set());
  }

  async function copyClusters() {
    for (const key of count > 1 ? await store.keys('') : []) {
      const text = (await store.get(key))!;
      for (let at = 1; at < count; at++) {
        const renamed = (each: string) => each.replaceAll(CLUSTER, `${CLUSTER}${at}`);
        await store.set(renamed(key), renamed(text));
      }
    }
  }

  return {
    url,
    ca,
    env,
    names,
    clusters: count,
    readings,
    store,
    nodes: storage.nodes,
    concurrency: cluster.config.SWEEP_CONCURRENCY,
    nowMs: clock.nowMs,
    advance,
    /** Fills the store. The nodes' turns to be judged are then spread as in a bot that has run for long. */
    async age(sweeps = 12) {
      for (let done = 0; done < sweeps; done++) await fastForward();
      await copyNodes();
      await copyClusters();
    },
    close: async () => {
      cluster.api.close();
      await store.close();
      await redisServer?.stop();
      server.kill();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

function makeCertificate(folder: string) {
  const options = `req -x509 -newkey rsa:2048 -nodes -days 1 -keyout key.pem -out cert.pem -subj /CN=${CLUSTER} -addext subjectAltName=IP:127.0.0.1`;
  execFileSync('openssl', options.split(' '), { cwd: folder, stdio: 'ignore' });
  return readFileSync(join(folder, 'cert.pem'));
}

function writeKubeconfig(folder: string, server: string) {
  const [name, path] = [CLUSTER, join(folder, 'kubeconfig')];
  const config = {
    'current-context': name,
    contexts: [{ name, context: { cluster: name, user: name } }],
    clusters: [{ name, cluster: { server, 'certificate-authority': join(folder, 'cert.pem') } }],
    users: [{ name, user: { token: name } }],
  };
  writeFileSync(path, JSON.stringify(config));
  return path;
}
