import { expect, onTestFinished, test } from 'vitest';
import { listenOnLoopback, sendText } from '../../../src/demo/server/loopback.ts';
import { nodeNamed, sourceFor } from '../../platform/prometheus/fixtures.ts';
import { LEAKING } from '../../support/bot.ts';
import { testFleet } from '../../support/fleet.ts';

test('a sweep stops asking a Prometheus that fails, and the next one asks again', async () => {
  let queries = 0;
  const prometheus = await listenOnLoopback(async ({ url }, response) => {
    if (url?.endsWith('query_range')) queries++;
    sendText(response, 503, 'overloaded');
  });
  onTestFinished(prometheus.close);
  const nodes = Array.from({ length: 30 }, (_, at) => ({ name: `quiet-${at}` }));
  const { sweep, said } = await testFleet([...nodes, LEAKING], { PROMETHEUS_URL: prometheus.url });
  // Eight nodes are judged at once, and each has three ranges.
  await sweep();
  expect([queries, said().length]).toEqual([24, 1]);
  await sweep();
  expect(queries).toBe(48);
});

test('after node-exporter could not be asked about one node, the next does not wait for it', async () => {
  let queries = 0;
  const prometheus = await listenOnLoopback(async (_, response) => {
    queries++;
    sendText(response, 503, 'overloaded');
  });
  onTestFinished(prometheus.close);
  const source = sourceFor(prometheus.url);
  for (const name of ['a', 'b']) expect(await source.host(nodeNamed(name))).toBeUndefined();
  expect(queries).toBe(1);
});

test('a profile that hangs does not hold up the alert for another node', async () => {
  const hung = { name: 'hung', failure: 'frozen-profiles' } as const;
  const { sweep, said, asked } = await testFleet([hung, LEAKING], { KUBELET_TIMEOUT: '10m' });
  await sweep();
  expect(asked('pprof/heap')).toContain('hung');
  expect(said()).toEqual([expect.stringContaining('node-1')]);
});
