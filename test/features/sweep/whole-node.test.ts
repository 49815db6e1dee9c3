import { describe, expect, test } from 'vitest';
import { buildDigest } from '../../../src/features/digests/rules/digest.ts';
import { briefsOf } from '../../../src/features/nodes/rules/tracked-node.ts';
import { APPROVER, buttonsOf, textOf } from '../../../src/demo/slack/stand-in.ts';
import { keyOf } from '../../../src/core/node/target.ts';
import { GIB, HOUR_MS, MIB, MINUTE_MS } from '../../../src/core/node/units.ts';
import { digestView } from '../../../src/features/digests/views/digest.ts';
import { toCsv } from '../../../src/features/nodes/views/csv.ts';
import { kubeletOn } from '../../support/stores.ts';
import { testFleet } from '../../support/fleet.ts';
import { times, viewOf } from './samples.ts';

const nodes = (count: number, spec = {}) =>
  times(count, (name) => ({ name, capacityBytes: 8 * GIB, availableBytes: 4 * GIB, ...spec }));

async function overview(fleet, before = null) {
  const briefs = briefsOf((await fleet.nodes.roster('prod')).values());
  const views = [viewOf(briefs)];
  const { digest, sent } = buildDigest({
    views,
    selector: null,
    restarts: [],
    before,
    nowMs: fleet.clock.atMs,
  });
  return { text: textOf(digestView(digest, [])), csv: toCsv(views), sent, changes: digest.changes };
}

/** Hourly sweeps while the runtime of these nodes gains 100 MiB an hour. */
async function leakFor(fleet, hours: number, names: string[]) {
  for (let hour = 0; hour < hours; hour++) {
    const change = {
      runtimeBytes: (200 + 100 * hour) * MIB,
      availableBytes: 4 * GIB - 100 * hour * MIB,
    };
    for (const name of names) fleet.replay.changeNode(name, change);
    await fleet.sweep(HOUR_MS);
  }
}

describe('a sweep', () => {
  test('reads the summary three times a round, and at once when a node comes under pressure', async () => {
    const fleet = await testFleet(nodes(2), { SWEEP_MAX_PROFILES: '0' });
    const surveys = () =>
      fleet.replay.requests.filter(({ path }) => path.includes('summary')).length;
    for (let sweeps = 0; sweeps < 10; sweeps++) await fleet.sweep();
    expect(surveys()).toBe(6);
    fleet.replay.changeNode('node-2', { memoryPressure: true });
    await fleet.sweep(MINUTE_MS);
    expect(surveys()).toBe(7);
  });

  test('groups a leaking runtime by cause, and says when its memory is freed', async () => {
    const fleet = await testFleet(nodes(3), { SWEEP_MAX_PROFILES: '0' });
    await leakFor(fleet, 7, ['node-1', 'node-2']);
    expect(fleet.said()).toEqual([
      expect.stringMatching(/^🔴 2 nodes: containerd is leaking memory[^]*evictions could start/),
    ]);
    expect(buttonsOf(fleet.slack.messages[0])).toMatchObject([
      { actionId: 'check.inspect', value: keyOf('prod', 'node-1') },
    ]);
    const leaking = await overview(fleet);
    const { text, csv } = leaking;
    expect(text).toMatch(/^Nodes in prod: 2 leaking, 1 healthy[^]*containerd is leaking/);
    expect(csv).toMatch(/"node-1","healthy".*"leak in containerd"/);
    expect((await fleet.tables.sweeps.get('prod'))!.otherLeaks).toEqual({ runtime: 2 });
    const { last } = (await fleet.nodes.history(kubeletOn('prod', 'node-1')))!;
    expect(last!.report.components.slice(1)).toMatchObject([
      { component: { name: 'containerd' }, verdict: 'leak' },
    ]);

    await leakFor(fleet, 1, ['node-1', 'node-2']);
    expect(fleet.said().slice(1)).toEqual([
      expect.stringMatching(/Mitigated: memory freed on 2 nodes[^]*in containerd/),
    ]);
    const freed = await overview(fleet);
    expect(freed.text).toMatch(/1 healthy[^]*may come back: node-1 \(containerd\)/);
    expect((await overview(fleet, leaking.sent)).changes).toMatchObject({
      stopped: ['prod/node-1', 'prod/node-2'],
    });
  });

  test('leaves alone what WATCH does not name', async () => {
    const fleet = await testFleet(nodes(1), { WATCH: 'kubelet, system-pods' });
    await leakFor(fleet, 7, ['node-1']);
    expect(fleet.said()).toEqual([]);
    expect((await overview(fleet)).text).toMatch(/^✅/);
  });

  test('suspects a system pod that is far larger than its siblings', async () => {
    const agent = (mib: number) => ({ podBytes: { 'kube-system/cilium-x7k2p': mib * MIB } });
    const fleet = await testFleet([...nodes(4, agent(300)), { name: 'odd', ...agent(1500) }], {
      SWEEP_MAX_PROFILES: '0',
    });
    await fleet.sweep();
    await fleet.sweep();
    expect((await overview(fleet)).text).toMatch(
      /1 suspect, 4 healthy[^]*odd \(kube-system\/cilium-x7k2p\)/,
    );
  });
});

describe('memory pressure', () => {
  const hungry = {
    memoryPressure: true,
    availableBytes: 90 * MIB,
    podBytes: { 'batch/hungry-0': 6 * GIB },
  };

  test('alerts once, with who holds the memory, however it comes and goes', async () => {
    const fleet = await testFleet(nodes(2, { evictions: 0 }), { SWEEP_MAX_PROFILES: '0' });
    await fleet.sweep();
    for (const memoryPressure of [true, true, false, true]) {
      fleet.replay.changeNode('node-2', { ...hungry, memoryPressure, evictions: 3 });
      await fleet.sweep();
    }
    expect(fleet.said()).toEqual([
      expect.stringMatching(
        /^🚨 node-2: batch\/hungry-0 filled the node, and 3 pods were evicted[^]*were victims/,
      ),
    ]);
    const { text, csv } = await overview(fleet);
    expect(text).toMatch(
      /^Nodes in prod: 1 in trouble, 1 healthy\n🚨 node-2: batch\/hungry-0 filled the node/,
    );
    expect(csv.split('\n')[1]).toMatch(/"node-2".*"memory-pressure pods-evicted"/);

    fleet.replay.changeNode('node-2', { memoryPressure: false, availableBytes: 4 * GIB });
    await fleet.sweep(7 * HOUR_MS);
    fleet.replay.changeNode('node-2', hungry);
    await fleet.sweep();
    expect(fleet.said()).toHaveLength(2);
  });

  test('is not told with the last healthy diagnosis of a node that has stopped answering', async () => {
    const fleet = await testFleet(nodes(1), { SWEEP_MAX_PROFILES: '0' });
    await fleet.sweep();
    fleet.replay.changeNode('node-1', { memoryPressure: true, failure: 'down' });
    await fleet.sweep();
    expect(fleet.said()).toEqual([expect.stringMatching(/^🔴 1 node in prod is short of memory/)]);
  });

  test('is foreseen between two accounts, told once, and in a thread of its own', async () => {
    const fleet = await testFleet(nodes(2), { SWEEP_MAX_PROFILES: '0' });
    await fleet.sweep();
    fleet.replay.changeNode('node-1', hungry);
    for (let step = 1; step <= 8; step++) {
      const taken = step * 480 * MIB;
      fleet.replay.changeNode('node-2', {
        availableBytes: 4 * GIB - taken,
        runtimeBytes: 100 * MIB + taken,
      });
      await fleet.sweep();
    }
    expect(fleet.said()).toEqual([
      expect.stringMatching(/^🔴 node-1: the node is short of memory, because of batch\/hungry-0/),
      expect.stringMatching(/ node-2: containerd is filling the node: pod evictions in/),
    ]);
    expect(fleet.slack.messages.filter(({ thread_ts }) => thread_ts)).toEqual([]);
  });

  test('on many nodes is one message', async () => {
    const fleet = await testFleet(nodes(12, hungry), { SWEEP_MAX_PROFILES: '0' });
    await fleet.sweep();
    expect(fleet.said()).toEqual([
      expect.stringMatching(/^🔴 12 nodes in prod are short of memory[^]*and 4 more nodes/),
    ]);
  });
});

test('a young node that has been Ready is not excused as one that is joining', async () => {
  const young = {
    name: 'young',
    createdAtMs: Date.now() - 3 * MINUTE_MS,
    ready: false,
    failure: 'down',
  };
  const fleet = await testFleet([young]);
  await fleet.sweep(0);
  expect((await overview(fleet)).text).toMatch(/^Nodes in prod: 1 in trouble/);
});

test('NotReady and OOM kills lead the overview, and only an eviction pages', async () => {
  const fleet = await testFleet(nodes(3), { SWEEP_MAX_PROFILES: '0' });
  await fleet.sweep();
  const terminated = { reason: 'OOMKilled', finishedAt: new Date(fleet.clock.atMs) };
  fleet.replay.changeNode('node-1', {
    evictions: 1,
    pods: [
      {
        metadata: { name: 'greedy' },
        status: { containerStatuses: [{ name: 'main', lastState: { terminated } }] },
      },
    ],
  });
  fleet.replay.changeNode('node-2', {
    notReadyBecause: 'container runtime is down',
    failure: 'down',
  });
  await fleet.sweep();
  expect((await overview(fleet)).text).toMatch(
    /^Nodes in prod: 2 in trouble, 1 healthy\n🚨 node-2: containerd is down, NotReady\n🔴 node-1: .*OOM-killed \(default\/greedy\)/,
  );
  expect(fleet.said()).toEqual([expect.stringMatching(/^🔴 node-1: a pod was evicted/)]);
});

test('a kubelet that has most of its node alerts with a button, though nothing proves a leak', async () => {
  const huge = {
    name: 'huge',
    capacityBytes: 8 * GIB,
    availableBytes: GIB,
    metrics: { process_resident_memory_bytes: 6 * GIB },
  };
  const fleet = await testFleet([huge], { RESTART_APPROVERS: APPROVER });
  await fleet.sweep();
  expect(fleet.said()).toEqual([
    expect.stringMatching(/^🚨 huge on v1.34.3 may have a leak[^]*\[Restart huge\]/),
  ]);
});
