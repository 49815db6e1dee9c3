import { describe, expect, test } from 'vitest';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../../src/core/node/units.ts';
import { loadRecording } from '../../../src/demo/cluster/recording.ts';
import { SECOND_APPROVER, textOf } from '../../../src/demo/slack/stand-in.ts';
import { followCase, freed } from '../../../src/features/nodes/rules/follow-case.ts';
import { SYSTEM_CLOCK } from '../../../src/platform/system/clock.ts';
import { HEALTHY, LEAKING, testBot } from '../../support/bot.ts';
import { testFleet } from '../../support/fleet.ts';
import { kubeletOn } from '../../support/stores.ts';
import { CONTEXT_LEAK, leaking, sightingOf, times } from './samples.ts';

const JUMP_MS = 40 * DAY_MS;
const STEP_MS = 5 * MINUTE_MS;

describe('after the clock was wrong for a while', () => {
  async function withPast() {
    const fleet = await testFleet([HEALTHY]);
    const { uid } = (await fleet.cluster.nodes.get('node-2'))!;
    const { reading } = loadRecording('healthy-busy');
    const past = Array.from({ length: 29 }, (_, day) => ({
      ...reading,
      atMs: fleet.clock.atMs - (29 - day) * DAY_MS,
    }));
    await fleet.nodes.seed(kubeletOn('prod', 'node-2'), uid, past);
    await fleet.sweep();
    return {
      ...fleet,
      timesKept: async () => (await fleet.readingsKept('node-2')).map(({ atMs }) => atMs),
    };
  }

  test('a history is whole, and has nothing from the future', async () => {
    const { sweep, timesKept, clock, nodes } = await withPast();
    const before = await timesKept();
    await sweep(JUMP_MS);
    await sweep();
    await sweep(STEP_MS - JUMP_MS);
    expect(await timesKept()).toEqual([...before, clock.atMs]);
    const { baseline, headroom } = (await nodes.history(kubeletOn('prod', 'node-2')))!;
    expect([baseline?.atMs, headroom?.atMs]).toEqual([clock.atMs, clock.atMs]);
  });

  test('a history is whole if the clock was behind, too', async () => {
    const { sweep, timesKept } = await withPast();
    const before = await timesKept();
    await sweep(-JUMP_MS);
    await sweep();
    await sweep(STEP_MS + JUMP_MS);
    expect(await timesKept()).toEqual(expect.arrayContaining(before));
  });

  test('every node of a large cluster is judged again', async () => {
    const env = { SWEEP_MAX_PROFILES: '0' };
    const { sweep, nodes, clock } = await testFleet(
      times(90, (name) => ({ name })),
      env,
    );
    await sweep();
    await sweep(JUMP_MS);
    await sweep(STEP_MS - JUMP_MS);
    const roster = await nodes.roster('prod');
    const stamps = [...roster.values()].flatMap(({ judged, pending }) => [
      judged!.reading,
      ...pending,
    ]);
    expect(stamps.filter(({ atMs }) => atMs > clock.atMs)).toHaveLength(0);
  });

  test('a leaking node is profiled again', async () => {
    const { sweep, asked } = await testFleet([LEAKING]);
    await sweep();
    await sweep(JUMP_MS);
    await sweep(STEP_MS - JUMP_MS);
    const before = asked('/heap').length;
    expect((await sweep(HOUR_MS)).counts.leak).toBe(1);
    expect(asked('/heap')).toHaveLength(before + 1);
  });

  test('the jump does not count as time that a restarted kubelet stayed well', async () => {
    const { sweep, nodes } = await testFleet([{ name: 'a' }]);
    await sweep();
    const tracked = (await nodes.tracked(kubeletOn('prod', 'a')))!;
    const unknown = leaking('a', { leak: { ...CONTEXT_LEAK, id: 'unclassified' } });
    const cases = [freed(followCase(null, sightingOf(unknown, 0), [])!)];
    await nodes.saveRoster('prod', new Map([['a', { ...tracked, cases }]]), new Set());
    await sweep();
    await sweep(JUMP_MS);
    expect((await nodes.tracked(kubeletOn('prod', 'a')))!.cases[0]).toMatchObject({
      fixedBy: null,
    });
    await sweep(STEP_MS - JUMP_MS);
    await sweep(DAY_MS);
    expect((await nodes.tracked(kubeletOn('prod', 'a')))!.cases[0]).toMatchObject({
      fixedBy: 'time',
    });
  });

  test('`all` does not answer from a sweep that is dated in the future', async () => {
    const clock = { ...SYSTEM_CLOCK, aheadMs: JUMP_MS, nowMs: () => Date.now() + clock.aheadMs };
    const { ask, cluster } = await testBot({ nodes: [HEALTHY], clock });
    await ask('all', /healthy/);
    clock.aheadMs = 0;
    cluster.addNode(LEAKING);
    expect(textOf(await ask('all', /healthy/, { user: SECOND_APPROVER }))).toContain('1 leaking');
  });
});
