import { describe, expect, test } from 'vitest';
import { GIB, HOUR_MS, MIB } from '../../../src/core/node/units.ts';
import { textOf } from '../../../src/demo/slack/stand-in.ts';
import { EVICTIONS } from '../../../src/features/lists/evictions.ts';
import { listView } from '../../../src/features/lists/list-view.ts';
import { RESERVATIONS } from '../../../src/features/lists/reservations.ts';
import { runCli } from '../../support/bot-process.ts';
import { LEAKING } from '../../support/bot.ts';
import { testCluster, testFleet } from '../../support/fleet.ts';
import { times } from '../sweep/samples.ts';

async function listed(fleet, list) {
  const { clusters, nowMs } = await fleet.listFor(list, { kind: 'person', channelId: 'C1' }, null);
  return { rows: clusters[0].rows, text: textOf(listView(list, clusters, nowMs)) };
}

describe('reservations', () => {
  const node = (name: string, pool: string, memory: string, more = {}) => ({
    name,
    labels: { pool },
    runtimeBytes: 300 * MIB,
    config: { kubeReserved: { memory } },
    ...more,
  });

  test('advise more at once, and less only after a day', async () => {
    const fleet = await testFleet([node('a', 'tight', '100Mi'), node('b', 'roomy', '8Gi')], {
      SWEEP_MAX_PROFILES: '0',
    });
    const { rows, text } = await listed(fleet, RESERVATIONS);
    const { used, advised } = rows[0].sizing;
    expect(used.kubeBytes).toBeGreaterThan(300 * MIB);
    expect(advised.kubeBytes).toBeGreaterThanOrEqual(1.25 * used.kubeBytes);
    expect(text).toMatch(/^Too little is reserved in 1 of 2 pools/);
    expect(text).toContain(`Set at least kubeReserved: {memory: ${advised.kubeBytes / MIB}Mi}`);
    expect(text).toMatch(/roomy[^]*do not lower it/);

    for (let sweeps = 0; sweeps < 3; sweeps++) await fleet.sweep(9 * HOUR_MS);
    expect((await listed(fleet, RESERVATIONS)).text).toMatch(/Set kubeReserved[^]*would do/);
  });

  test('are sized to no leak, and to no node that is unlike its pool', async () => {
    const fleet = await testFleet([
      node('leaking', 'sick', '1Gi', { ...LEAKING, name: 'leaking' }),
      ...times(3, (name) => node(name, 'web', '1Gi')),
      node('odd', 'web', '1Gi', { runtimeBytes: 3 * GIB }),
    ]);
    const { rows, text } = await listed(fleet, RESERVATIONS);
    expect(rows).toMatchObject([
      { name: 'sick', leaking: 1, sizing: null },
      { name: 'web', nodes: 4, sizing: { basis: { nodes: 3 } } },
    ]);
    expect(rows[1].sizing.used.kubeBytes).toBeLessThan(GIB);
    expect(text).toContain('no size is advised');
  });
});

const killed = {
  metadata: { namespace: 'shop', name: 'cart-0' },
  spec: { containers: [{ name: 'main', resources: { limits: { memory: '64Mi' } } }] },
  status: {
    containerStatuses: [
      { name: 'main', lastState: { terminated: { reason: 'OOMKilled', finishedAt: new Date() } } },
    ],
  },
};

test('evictions that only the counter showed keep their cause after their node has gone', async () => {
  const room = { capacityBytes: 4 * GIB, availableBytes: 3 * GIB, evictions: 0 };
  const fleet = await testFleet([
    { name: 'full', ...room },
    { name: 'other', recording: 'context-leak-restarted', pods: [killed] },
  ]);
  await fleet.sweep();
  const podBytes = { 'batch/etl-0': 3 * GIB };
  fleet.replay.changeNode('full', {
    memoryPressure: true,
    availableBytes: 0,
    podBytes,
    evictions: 1,
  });
  for (let sweeps = 0; sweeps < 5; sweeps++) await fleet.sweep();
  fleet.replay.removeNode('full');
  await fleet.sweep(5 * HOUR_MS);
  const { rows, text } = await listed(fleet, EVICTIONS);
  expect(
    rows.map(({ incidents }) => incidents.length),
    text,
  ).toEqual([1, 1]);
  expect(text).toMatch(
    /full, which has left.*\nA pod was evicted 5 hours ago. batch\/etl-0 had filled/,
  );
  expect(text).toMatch(/shop\/cart-0 was OOM-killed .* ago, with a limit of 64 MiB/);
});

/** The recording has an exited container, as a kill leaves one. */
const KILLING = times(25, (name) => ({
  name,
  recording: 'context-leak-restarted',
  pods: [killed],
}));

test('`all` finds an OOM kill on each node within a few sweeps', async () => {
  const fleet = await testFleet(KILLING, { SWEEP_MAX_PROFILES: '0' });
  for (let sweeps = 0; sweeps < 3; sweeps++) await fleet.sweep();
  const { briefs } = await fleet.views.recent(fleet.cluster, null);
  expect(briefs.map(({ problems }) => problems[0]?.code)).toEqual(KILLING.map(() => 'oom-killed'));
});

test('the terminal finds an OOM kill on each node, also on those that it does not profile', async () => {
  const { kubeconfig } = await testCluster('prod', KILLING);
  const { stdout } = await runCli(['evictions', '--json', '--profiles', '0'], {
    KUBECONFIG: kubeconfig,
  });
  const [{ nodes: found }] = JSON.parse(stdout);
  expect(found).toHaveLength(25);
  expect(found[0].incidents).toMatchObject([
    { kind: 'oom-killed', pod: 'shop/cart-0', limitBytes: 64 * MIB, cause: null },
  ]);
});

test('a cluster that could not be read gets no all-clear in the first line', () => {
  const problem = { code: 'unreachable', cause: 'It did not answer.', next: '' };
  expect(listView(EVICTIONS, [{ cluster: 'prod', problem, rows: [] }], 0).text).toBe(
    'No eviction or OOM kill is on record, but 1 cluster could not be read',
  );
});
