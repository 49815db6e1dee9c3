import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { DAY_MS } from '../../../src/core/node/units.ts';
import { registerFleetGauges } from '../../../src/features/sweep/metrics.ts';
import { summarise, summariseFailure } from '../../../src/features/sweep/rules/sweep-summary.ts';
import { createMetrics } from '../../../src/platform/http/metrics.ts';
import type { Store } from '../../../src/platform/store/store.ts';
import { probeWrites } from '../../../src/platform/store/write-probe.ts';
import { findProgram } from '../../support/programs.ts';
import { tell } from '../../support/redis.ts';
import { storageOn, testBackend, testStore } from '../../support/stores.ts';
import { CONTEXT_LEAK, healthy, leaking } from './samples.ts';

const START_MS = 1_800_000_000_000;
const fine = healthy('fine');
const sick = leaking('sick', {
  leak: { ...CONTEXT_LEAK, bytes: 5000 },
  evictionAtMs: START_MS + 3_600_000,
});

async function setUp(given?: Store) {
  const store = given ?? (await testStore());
  const { tables } = storageOn(store);
  const { sweeps } = tables;
  const world = { nowMs: START_MS, connected: true };
  const clusters = [{ name: 'a' }, { name: 'b' }];
  const clock = { nowMs: () => world.nowMs };
  const metrics = createMetrics({ clusters, slackConnected: () => world.connected });
  const probeStore = () => probeWrites(store, clock);
  registerFleetGauges(metrics.registry, {
    clusters,
    tables,
    probeStore,
    sweepIntervalMs: 300_000,
    clock,
  });
  const scrape = async (pattern = /./) =>
    (await metrics.registry.metrics())
      .split('\n')
      .filter((line) => line.startsWith('kubelet_check_') && pattern.test(line))
      .map((line) => line.replace('kubelet_check_', ''));
  const sweep = async (briefs) => {
    const summary = summarise(briefs, { triedAtMs: world.nowMs, durationMs: 1500 }, null);
    await sweeps.set('a', summary);
    return summary;
  };
  return { store, sweeps, world, metrics, scrape, sweep };
}

test('has series for unhealthy nodes only, and drops them when they recover', async () => {
  const { world, scrape, sweep } = await setUp();
  await sweep([fine, sick, healthy('mute', { verdict: 'unknown' })]);
  world.nowMs += 60_000;
  expect(await scrape(/node=/)).toEqual([
    'node_leaked_bytes{cluster="a",node="sick",leak="pod-sync-context",severity="high"} 5000',
    'node_eviction_seconds{cluster="a",node="sick",verdict="leak"} 3540',
  ]);
  expect(await scrape()).toContain('nodes{cluster="a",verdict="leak"} 1');
  expect(await scrape(/duration/)).toEqual(['sweep_duration_seconds{cluster="a"} 1.5']);
  await sweep([fine]);
  expect(await scrape(/node=/)).toEqual([]);
});

test('a sweep that fails, or never ran, leaves the age growing', async () => {
  const { sweeps, world, scrape, sweep } = await setUp();
  world.nowMs += 100_000;
  const before = await sweep([fine]);
  world.nowMs += 900_000;
  const timing = { triedAtMs: world.nowMs, durationMs: 1 };
  await sweeps.set(
    'a',
    summariseFailure({ code: 'api-timeout', cause: '', next: '' }, timing, before),
  );
  expect(await scrape(/sweep_age/)).toEqual([
    'sweep_age_seconds{cluster="a"} 900',
    'sweep_age_seconds{cluster="b"} 1000',
  ]);
});

test('answers while the store is down, with no stale figures', async () => {
  const { store, world, metrics, scrape, sweep } = await setUp();
  await sweep([sick]);
  expect(await scrape()).toContain('store_up 1');
  await store.close();
  world.connected = false;
  metrics.countVerdict('a', 'leak');
  metrics.countRestart('a', 'restarted');
  expect(await scrape(/node|sweep_age/)).toEqual([]);
  expect(await scrape()).toEqual(
    expect.arrayContaining([
      'store_up 0',
      'slack_connected 0',
      'checks_total{cluster="a",verdict="leak"} 1',
      'restarts_total{cluster="a",outcome="restarted"} 1',
    ]),
  );
});

test.skipIf(!findProgram('redis-server'))('a store that can only be read is not up', async () => {
  const backend = await testBackend('redis');
  const { scrape, sweep } = await setUp(await backend.open());
  await sweep([sick]);
  await tell(backend.redis!, 'CONFIG', 'SET', 'maxmemory', 1);
  expect(await scrape()).toEqual(
    expect.arrayContaining(['store_up 0', 'nodes{cluster="a",verdict="leak"} 1']),
  );
  await tell(backend.redis!, 'CONFIG', 'SET', 'maxmemory', 0);
  expect(await scrape()).toContain('store_up 1');
});

test('a sweep from when the clock was ahead does not pass for a fresh one', async () => {
  const { world, scrape, sweep } = await setUp();
  world.nowMs = START_MS + 40 * DAY_MS;
  await sweep([fine]);
  world.nowMs = START_MS + 900_000;
  expect(await scrape(/sweep_age/)).toContain('sweep_age_seconds{cluster="a"} 900');
});

test('the alert rules use no other metrics, and the manual lists them all', async () => {
  const { metrics } = await setUp();
  const namesIn = (text) => new Set(text.match(/kubelet_check_\w+/g));
  const served = namesIn(await metrics.registry.metrics());
  const rules = namesIn(readFileSync('manifests/chart/files/alert-rules.yaml', 'utf8'));
  expect([...served]).toEqual(expect.arrayContaining([...rules]));
  expect(namesIn(readFileSync('docs/formats.md', 'utf8'))).toEqual(served);
});
