import { execFileSync, fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startFeatures } from '../../src/app.ts';
import { BUILT_IN_CATALOGUE } from '../../src/core/diagnosis/catalogue.ts';
import { DAY_MS } from '../../src/core/node/units.ts';
import { sweep } from '../../src/features/sweep/sweep.ts';
import { Messages } from '../../src/platform/slack/messages.ts';
import { Access } from '../../src/platform/access/access.ts';
import { loadConfig } from '../../src/platform/config/config.ts';
import { createMetrics } from '../../src/platform/http/metrics.ts';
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

export interface FleetOptions {
  readonly size: number;
  readonly redis: boolean;
  /** Each has `size` nodes. Only the first is swept in this process. */
  readonly clusters?: number;
  /** Every kubelet has leaked for a week, up to now. Such a fleet is for a real bot to sweep. */
  readonly isLeaking?: boolean;
  readonly profiles?: number;
  /** Without it the bot watches kubelets alone, and has no accounts. */
  readonly wholeNode?: boolean;
  /** For a fleet too large to serve in full: no history, and metrics without their histograms. */
  readonly isBare?: boolean;
}

export type SimulatedFleet = Awaited<ReturnType<typeof startSimulatedFleet>>;

/**
 * A cluster in another process, and in this one the bot's own sweep job, on a store that holds 30
 * days of every node. Each sweep moves the clock on by five minutes, from a day ago.
 */
export async function startSimulatedFleet({
  size,
  redis,
  clusters: count = 1,
  isLeaking = false,
  profiles = 0,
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

  const config = loadConfig({ ...env, SWEEP_MAX_PROFILES: `${profiles}`, ALERT_CHANNEL: 'C000' });
  const clock = { ...SYSTEM_CLOCK, nowMs: () => nowMs };
  const log = createLog({ level: 'warn' });
  const store = await openStore(config, log);
  const storage = storageOn(store, log);
  const clusters = await openClusters(config, clock);
  const refuse = () => Promise.reject(new Error('A healthy fleet has nothing to post'));
  const people = { membersOf: refuse, isFullMember: refuse, isOutsider: refuse };
  const access = new Access(config.channels, clusters, people);
  const messenger = { post: refuse, update: refuse };
  const { jobs } = startFeatures(
    {
      config,
      clusters,
      catalogue: BUILT_IN_CATALOGUE,
      store,
      audit: storage.audit,
      jobs: { nudge() {} },
      access,
      people,
      messages: new Messages({ store, messenger, access, jobs: { nudge() {} }, clock, log }),
      metrics: createMetrics({ clusters, slackConnected: () => true }),
      clock,
      log,
    },
    refuse,
  );
  const sweepJob = jobs.find(({ name }) => name === `sweep/${CLUSTER}`)!;
  const names = Array.from({ length: size }, (_, index) => `node-${index}`);
  const readings = readingsOf(processStartMs);
  const history = isLeaking ? weekOfLeak(LEAK.reading, nowMs) : monthOfHistory(readings, nowMs);
  const accounts = wholeNode ? monthOfAccounts(nowMs) : [];
  for (const cluster of isBare ? [] : clusters) {
    for (const name of names) {
      const uid = name.replace('node', 'uid');
      await storage.nodes.seed(kubeletOn(cluster.name, name), uid, history, accounts);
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
    tables: storage.tables,
    concurrency: clusters[0]!.config.SWEEP_CONCURRENCY,
    /** Five minutes pass. */
    async advance(change: Change = {}) {
      nowMs += SWEEP_INTERVAL_MS;
      server.send(change);
      const [round] = await once(server, 'message');
      return round as number;
    },
    /** Five minutes pass, and a sweep is handed its readings: a cheap way to age the store. */
    async fastForward() {
      const round = await this.advance();
      const kubelet = { ...clusters[0]!.source };
      kubelet.readings = async (nodes, each) => {
        for (const [index, node] of nodes.entries()) {
          const value = { ...readings[(index + round) % readings.length]!, atMs: nowMs };
          each(node, { ok: true, value });
        }
      };
      const parts = {
        ...storage,
        config,
        clusterCount: count,
        catalogue: BUILT_IN_CATALOGUE,
        clock,
      };
      for (const cluster of clusters) {
        await sweep(parts, { ...cluster, source: kubelet });
      }
    },
    /** After this, the nodes' turns to be judged are spread as in a bot that has run for long. */
    async age() {
      for (let sweeps = 0; sweeps < 12; sweeps++) await this.fastForward();
    },
    async sweep() {
      await sweepJob.run(new AbortController().signal, async () => false);
      const summary = await storage.tables.sweeps.get(CLUSTER);
      if (summary?.measuredAtMs !== nowMs || summary.counts.healthy !== size) {
        throw new Error(`The sweep went wrong: ${JSON.stringify(summary).slice(0, 500)}`);
      }
    },
    async close() {
      for (const { api } of clusters) api.close();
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
