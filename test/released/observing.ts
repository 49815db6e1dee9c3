// What a bot has done, told from outside it.
import { expect } from 'vitest';
import type { ReplayCluster } from '../../src/demo/cluster/replay-cluster.ts';
import { runCli } from '../support/bot-process.ts';
import { eventually } from '../support/time.ts';
import type { Env } from './builds.ts';
import { clockEnv } from './shifted-clock.mjs';

export async function auditTrail(storeEnv: Env): Promise<Record<string, unknown>[]> {
  const { stdout, stderr } = await runCli(['audit', '--json'], { ...storeEnv, ...clockEnv() });
  expect(stderr).toBe('');
  return JSON.parse(stdout);
}

/** The node of every attempt to create a pod, even one refused because the pod exists. */
export function podsAskedFor({ requests }: ReplayCluster) {
  return requests
    .filter(
      ({ method, path, query }) => method === 'POST' && path.endsWith('/pods') && !query.dryRun,
    )
    .map(({ body }) => (body as { spec: { nodeName: string } }).spec.nodeName);
}

/**
 * Waits until a whole sweep, and the alerts that follow from it, lie after this call. A sweep reads
 * a node twice at most, and a cluster is never swept twice at once.
 */
export async function untilSwept({ requests }: ReplayCluster, node: string) {
  const reads = () => requests.filter(({ path }) => path.endsWith(`/${node}/proxy/metrics`)).length;
  const before = reads();
  await eventually(reads, { timeout: 60_000 }).toBeGreaterThan(before + 4);
}

export const troubleIn = (logLines: readonly string[]) =>
  logLines.filter((line) => /"level":"(error|fatal)"|store-format|A sweep failed/.test(line));

/** What a field that has moved looks like in a sentence. */
export const GARBLED = /undefined|NaN|\[object Object\]|Invalid Date/;
