import { expect, test } from 'vitest';
import { MIB } from '../../../src/core/node/units.ts';
import { testFleet } from '../../support/fleet.ts';
import { times } from '../../features/sweep/samples.ts';
import { LEAKING } from '../../support/bot.ts';
import { kubeletOn, storageOn, testStore } from '../../support/stores.ts';

test('a sweep keeps the profiles of a few nodes for each cause', async () => {
  const { sweep, store } = await testFleet(times(6, (name) => ({ ...LEAKING, name })));
  expect((await sweep()).counts.leak).toBe(6);
  expect(await store.keys('leak-profiles:')).toHaveLength(3);
});

test('a common cause displaces no rare one, and all profiles share a budget', async () => {
  const store = await testStore();
  const { leakProfiles } = storageOn(store);
  const save = (node: string, cause: string, bytes: number) =>
    leakProfiles.save({ cluster: 'prod', node, cause }, { heap: new Uint8Array(bytes) }, 0);
  const kept = async () => (await store.keys('leak-profiles:')).map((key) => key.split('/')[1]);
  await save('rare', 'rare', 1);
  for (const node of ['a', 'b', 'c', 'd', 'd']) await save(node, 'common', 1);
  expect(await kept()).toEqual(['b', 'c', 'd', 'rare']);
  for (const node of ['v', 'w', 'x', 'y', 'z']) await save(node, node, 7 * MIB);
  expect(await kept()).toEqual(['x', 'y', 'z']);
});

test('churn leaves a bounded number of departed nodes, and spares one that came back', async () => {
  const { sweep, replay, store, nodes } = await testFleet([{ name: 'back' }], {
    SWEEP_MAX_PROFILES: '0',
  });
  await sweep();
  replay.removeNode('back');
  await sweep();
  replay.addNode({ name: 'back' });
  for (const round of ['a', 'b', 'c', 'd']) {
    const names = times(40, (name) => name, round);
    for (const name of names) replay.addNode({ name });
    await sweep();
    for (const name of names) replay.removeNode(name);
  }
  await sweep();
  expect(await store.keys('node:')).toHaveLength(100 + 1);
  expect(await nodes.lastKnown(kubeletOn('prod', 'a-1'))).toBeNull();
  expect(await nodes.lastKnown(kubeletOn('prod', 'd-1'))).not.toBeNull();
  expect((await nodes.history(kubeletOn('prod', 'back')))!.readings.length).toBeGreaterThan(4);
});

test('a leak whose history gave way stands until the node is profiled again', async () => {
  const { sweep, store, replay, said, asked } = await testFleet([LEAKING]);
  await sweep();
  await store.delete('node:prod/node-1');
  // As low as a healthy kubelet's, so that only a profile shows the leak.
  const metrics = { go_gc_heap_live_bytes: 20 * MIB, process_resident_memory_bytes: 100 * MIB };
  replay.changeNode('node-1', { metrics });
  expect((await sweep()).counts.leak).toBe(1);
  expect(asked('/heap')).toHaveLength(2);
  expect(said()).toHaveLength(1);
});
