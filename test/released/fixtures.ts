import { existsSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliDecompressSync, gunzipSync } from 'node:zlib';
import { onTestFinished } from 'vitest';
import { resetClock, setClock } from './shifted-clock.mjs';
import type { Message } from '../../src/demo/slack/stand-in.ts';
import { SECOND_MS } from '../../src/core/node/units.ts';
import { testSlack } from '../support/bot.ts';
import { startFaultyCluster } from '../support/faulty-cluster.ts';
import { type StoreKind, testBackend } from '../support/stores.ts';
import { useTestTime } from '../support/time.ts';
import { loadRedis } from './redis-dump.ts';
import { type World, clustersEnv } from './scenario.ts';
import type { Surface } from './surface.ts';

/** The commits that are frozen here. */
export const RELEASES = readdirSync(new URL('.', import.meta.url), { withFileTypes: true })
  .filter((entry) => entry.isDirectory())
  .map(({ name }) => name);

const UPGRADE_MS = 10 * SECOND_MS;

/** Unpacked, if it is kept packed. */
function read(release: string, name: string) {
  const file = (ending = '') => new URL(`${release}/${name}${ending}`, import.meta.url);
  if (existsSync(file('.br'))) return brotliDecompressSync(readFileSync(file('.br')));
  return existsSync(file('.gz')) ? gunzipSync(readFileSync(file('.gz'))) : readFileSync(file());
}

const readJson = (release: string, name: string) => JSON.parse(read(release, name).toString());

export const frozenSurface = (release: string): Surface => readJson(release, 'surface.json');

/** A store as the release left it. Until the test ends, the process's clock is `laterMs` after that. */
export async function restoreStore(release: string, kind: StoreKind, laterMs = UPGRADE_MS) {
  const world: World = readJson(release, `${kind}-world.json`);
  useTestTime();
  onTestFinished(resetClock);
  setClock(world.stoppedAtMs + laterMs);
  const backend = await testBackend(kind);
  if (backend.redis) {
    await loadRedis(backend.redis.url, readJson(release, 'redis.json'), laterMs);
  } else {
    // Its lifetimes are dates, which the clock has just been moved to fit.
    writeFileSync(join(backend.env.DATA_DIR, 'kubelet-check.db'), read(release, 'sqlite.db'));
  }
  return { world, backend };
}

/** As `restoreStore`, with Slack, the `served` clusters (null for all) and the `env` of a bot. Sweeps are off in it. */
export async function restoreWorld(
  release: string,
  kind: StoreKind,
  served: readonly string[] | null,
  laterMs?: number,
) {
  const { world, backend } = await restoreStore(release, kind, laterMs);
  const chat = await testSlack();
  const messages = chat.slack.messages as Message[];
  messages.push(...structuredClone(world.messages));
  const replays = await Promise.all(
    (served ?? Object.keys(world.clusters)).map((name) =>
      restoreCluster(name, world.clusters[name]!),
    ),
  );
  const env = {
    ...world.settings,
    ...chat.slack.env,
    ...backend.env,
    ...clustersEnv(replays),
    PORT: '0',
    SWEEP_INTERVAL: '0',
  };
  return {
    ...chat,
    world,
    backend,
    env,
    clusters: Object.fromEntries(replays.map((cluster) => [cluster.context, cluster])),
    /** A message of the release's, by its bookmark in scenario.ts. The bot can rewrite it. */
    posted: (bookmark: string) => messages.find(({ ts }) => ts === world.bookmarks[bookmark])!,
    postedSince: () => messages.slice(world.messages.length),
  };
}

/** Each restart that was in flight happens here, once, by the pod that the release created. */
async function restoreCluster(context: string, { nodes, pods }: World['clusters'][string]) {
  const clock = useTestTime();
  const cluster = await startFaultyCluster({ context, nodes, downtimeMs: 200, clock });
  onTestFinished(() => cluster.close());
  for (const pod of pods as { metadata: { namespace: string } }[]) {
    const url = `${cluster.url}/api/v1/namespaces/${pod.metadata.namespace}/pods`;
    const response = await fetch(url, { method: 'POST', body: JSON.stringify(pod) });
    const answer = await response.text();
    if (!response.ok) throw new Error(`A frozen pod was refused: ${answer}`);
  }
  return cluster;
}
