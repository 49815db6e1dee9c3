import { expect, onTestFinished, test } from 'vitest';
import { listenOnLoopback, sendText } from '../../../src/demo/server/loopback.ts';
import { SharedReading } from '../../../src/features/sweep/shared-reading.ts';
import { Turns } from '../../../src/features/sweep/turns.ts';
import { reading } from '../../core/diagnosis/cases.ts';
import { LEAKING } from '../../support/bot.ts';
import { storageOn, testStore } from '../../support/stores.ts';
import { testFleet } from '../../support/fleet.ts';

const NODES = Array.from({ length: 1000 }, (_, at) => ({ name: `node-${at}`, endpoint: null }));
const DOWN = { ok: false, problem: { code: 'kubelet-down', cause: 'Down.', next: 'Look.' } };
const STREAMS = { kind: 'exec', count: 7 } as const;
const never = new AbortController().signal;

/** Replicas on one store. Each marks its readings with its own number, as their RSS. */
async function replicas(count: number, onShard = (_replica: number): unknown => undefined) {
  const store = await testStore();
  const storage = storageOn(store);
  const all = Array.from({ length: count }, (_, replica) => {
    const readings = async (nodes, each) => {
      await onShard(replica);
      const value = reading(1, { rssBytes: replica, streams: STREAMS });
      for (const node of nodes) each(node, node.name === 'node-7' ? DOWN : { ok: true, value });
    };
    const config = { KUBELET_ACCESS: 'proxy', SWEEP_CONCURRENCY: 32 };
    const cluster = { name: 'prod', config, sources: { kubelet: { readings } } };
    const nudge = (name: string) => {
      const job = all.flatMap(({ shared }) => shared.jobs).filter((each) => each.name === name)[
        ++calls
      ];
      if (job) helping.push(job.run(never));
    };
    return {
      cluster,
      shared: new SharedReading({ ...storage, clusters: [cluster], jobs: { nudge } }),
    };
  });
  let calls = 0;
  const helping: Promise<void>[] = [];
  async function sweep() {
    const reads = new Map();
    await all[0].shared.readingsOf(all[0].cluster)(
      NODES,
      ({ name }, read) => void reads.set(name, read),
    );
    return reads;
  }
  return { store, sweep, helping };
}

const readersOf = (reads) =>
  new Set([...reads.values()].flatMap((read) => read.value?.rssBytes ?? []));

test('replicas share a large cluster, and each node is read once, with all that it said', async () => {
  const taken: number[] = [];
  const { sweep } = await replicas(3, async (replica) => {
    taken.push(replica);
    await expect.poll(() => new Set(taken).size).toBe(3);
  });
  const reads = await sweep();
  expect([reads.size, taken.length, readersOf(reads).size]).toEqual([1000, 4, 3]);
  expect([reads.get('node-7'), reads.get('node-8').value.streams]).toEqual([DOWN, STREAMS]);
});

test("a frozen replica's shard is read again, and its late answer reaches no later sweep", async () => {
  let thaw: (() => void) | undefined;
  const { store, sweep, helping } = await replicas(2, async (replica) => {
    if (replica === 0) await expect.poll(() => thaw).toBeDefined();
    else if (!thaw) await new Promise<void>((resolve) => (thaw = resolve));
  });
  const first = sweep();
  // As if its heartbeat had stopped.
  const leases = async () => (await store.keys('lease:shard/')).toSorted();
  await expect
    .poll(async () => JSON.parse((await store.get('open-shards:prod')) ?? '{}').value?.indexes)
    .toHaveLength(1);
  for (const key of await leases()) await store.delete(key);
  expect(readersOf(await first)).toEqual(new Set([0]));

  const second = sweep();
  thaw!();
  await Promise.all(helping);
  const reads = await second;
  expect([reads.size, readersOf(reads)]).toEqual([1000, new Set([0])]);
});

test('a sweep whose shards the store has lost fails, and does not pass for one of fewer nodes', async () => {
  const { store, sweep } = await replicas(1, async () => {
    for (const key of await store.keys('shard:')) if (key.endsWith('/3')) await store.delete(key);
  });
  await expect(sweep()).rejects.toThrow('lost');
});

test('a sweep is taken over once the lease of the replica that died in it has run out', async () => {
  const { store, sweep } = await testFleet([LEAKING]);
  await store.set('lease:fleet/prod', 'a dead replica', 500);
  expect(await sweep()).toMatchObject({ counts: { leak: 1 } });
});

test('a sweep stops asking a Prometheus that fails, and the next one asks again', async () => {
  let queries = 0;
  const prometheus = await listenOnLoopback(async (_, response) => {
    queries++;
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

test('a profile that hangs does not hold up the alert for another node', async () => {
  const hung = { name: 'hung', failure: 'frozen-profiles' } as const;
  const { sweep, said, asked } = await testFleet([hung, LEAKING], { KUBELET_TIMEOUT: '10m' });
  await sweep();
  expect(asked('pprof/heap')).toContain('hung');
  expect(said()).toEqual([expect.stringContaining('node-1')]);
});

test('sweeps take turns, three at a time, even when one fails', async () => {
  const turns = new Turns();
  let [running, most] = [0, 0];
  const work = async (at: number) => {
    most = Math.max(most, ++running);
    await new Promise(setImmediate);
    running--;
    if (at === 1) throw new Error('failed');
  };
  const ends = await Promise.allSettled(
    Array.from({ length: 50 }, (_, at) => turns.take(() => work(at))),
  );
  expect([most, ends.filter(({ status }) => status === 'fulfilled').length]).toEqual([3, 49]);
});
