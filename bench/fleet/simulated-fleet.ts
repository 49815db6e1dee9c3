import { execFileSync, fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openStore } from '../../src/adapters/store/open-store.ts';
import { SYSTEM_CLOCK } from '../../src/adapters/system/clock.ts';
import { createLog } from '../../src/adapters/system/log.ts';
import { openClusters, openStorage, wireServices } from '../../src/app.ts';
import { loadConfig } from '../../src/config/config.ts';
import { BUILT_IN_CATALOGUE } from '../../src/diagnosis/catalogue.ts';
import { DAY_MS } from '../../src/model/units.ts';
import { sweep } from '../../src/services/fleet/sweep.ts';
import { startRedis } from '../../test/support/redis.ts';
import { kubeletOn } from '../../test/support/stores.ts';
import {
  SWEEP_INTERVAL_MS,
  monthOfAccounts,
  monthOfHistory,
  readingsOf,
} from './recorded-bodies.ts';

export const CLUSTER = 'simulated';

export interface FleetOptions {
  readonly size: number;
  readonly redis: boolean;
  readonly profiles?: number;
  /** Without it the bot watches kubelets alone, and has no accounts. */
  readonly wholeNode?: boolean;
}

export type SimulatedFleet = Awaited<ReturnType<typeof startSimulatedFleet>>;

/**
 * A cluster in another process, and in this one the bot's own sweep job, on a store that holds 30
 * days of every node. Each sweep moves the clock on by five minutes, from a day ago.
 */
export async function startSimulatedFleet({
  size,
  redis,
  profiles = 0,
  wholeNode = true,
}: FleetOptions) {
  const folder = mkdtempSync(join(tmpdir(), 'kubelet-check-bench-'));
  let nowMs = Date.now() - DAY_MS;
  const processStartMs = nowMs - 40 * DAY_MS;
  const ca = makeCertificate(folder);
  const server = fork(new URL('cluster-server.ts', import.meta.url), [
    JSON.stringify({ folder, size, processStartMs }),
  ]);
  const [port] = await once(server, 'message');
  const url = `https://127.0.0.1:${port}`;
  const redisServer = redis ? await startRedis() : null;
  const env = {
    KUBECONFIG: writeKubeconfig(folder, url),
    DATA_DIR: folder,
    ...(!wholeNode && { WATCH: 'kubelet' }),
    ...(redisServer && { REDIS_URL: redisServer.url }),
  };

  const config = loadConfig({ ...env, SWEEP_MAX_PROFILES: `${profiles}`, ALERT_CHANNEL: 'C000' });
  const clock = { ...SYSTEM_CLOCK, nowMs: () => nowMs };
  const log = createLog({ level: 'warn' });
  const store = await openStore(config, log);
  const storage = openStorage(store, log);
  const clusters = await openClusters(config, clock);
  const refuse = () => Promise.reject(new Error('A healthy fleet has nothing to post'));
  const { jobs } = await wireServices({
    config,
    clusters,
    store,
    jobs: { nudge() {} },
    people: { membersOf: refuse, isFullMember: refuse },
    publisher: { postAlert: refuse, postDigest: refuse },
    audienceOf: () => ({ show: refuse }),
    metrics: { countVerdict() {}, countRestart() {} },
    clock,
    log,
  });
  const sweepJob = jobs.find(({ name }) => name === `sweep/${CLUSTER}`)!;
  const names = Array.from({ length: size }, (_, index) => `node-${index}`);
  const readings = readingsOf(processStartMs);
  const history = monthOfHistory(readings, nowMs);
  const accounts = wholeNode ? monthOfAccounts(nowMs) : [];
  for (const name of names) {
    await storage.nodes.seed(
      kubeletOn(CLUSTER, name),
      name.replace('node', 'uid'),
      history,
      accounts,
    );
  }

  return {
    url,
    ca,
    env,
    names,
    store,
    nodes: storage.nodes,
    tables: storage.tables,
    concurrency: clusters[0]!.config.SWEEP_CONCURRENCY,
    /** Five minutes pass, in which `replaced` nodes leave and as many join. */
    async advance(replaced = 0) {
      nowMs += SWEEP_INTERVAL_MS;
      server.send(replaced);
      const [round] = await once(server, 'message');
      return round as number;
    },
    /** Five minutes pass, and a sweep is handed its readings: a cheap way to age the store. */
    async fastForward() {
      const round = await this.advance();
      const kubelet = { ...clusters[0]!.sources.kubelet };
      kubelet.readings = async (nodes, each) => {
        for (const [index, node] of nodes.entries()) {
          const value = { ...readings[(index + round) % readings.length]!, atMs: nowMs };
          await each(node, { ok: true, value });
        }
      };
      const parts = { ...storage, config, catalogue: BUILT_IN_CATALOGUE, clock };
      await sweep(
        parts,
        { ...clusters[0]!, sources: { kubelet } },
        'kubelet',
        new AbortController().signal,
      );
    },
    async sweep() {
      await sweepJob.run(new AbortController().signal);
      const summary = await storage.tables.sweeps.get(CLUSTER);
      if (summary?.measuredAtMs !== nowMs || summary.counts.healthy !== size) {
        throw new Error(`The sweep went wrong: ${JSON.stringify(summary).slice(0, 500)}`);
      }
    },
    async close() {
      clusters[0]!.api.close();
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
