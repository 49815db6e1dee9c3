import { expect, it } from 'vitest';
import { APPROVER, CHANNEL, SECOND_CHANNEL, textOf } from '../../../src/demo/slack/stand-in.ts';
import { dueAlerts } from '../../../src/features/incidents/rules/due-alerts.ts';
import { DAY_MS, HOUR_MS } from '../../../src/core/node/units.ts';
import { alertView } from '../../../src/features/incidents/views/alert.ts';
import { HEALTHY, LEAKING, testBot } from '../../support/bot.ts';
import { testFleet } from '../../support/fleet.ts';
import { CONTEXT_LEAK, leaking } from '../sweep/samples.ts';

const PERSON = { kind: 'person', userId: APPROVER, channelId: CHANNEL } as const;

it('quiets only the unknown leak whose alert suggested the snooze', async () => {
  const { snoozes, tables, clock } = await testFleet([HEALTHY]);
  const nodes = ['k8s.io/x.Grow', 'k8s.io/y.Grow', null].map((site, index) => ({
    brief: leaking(`node-${index}`, { leak: { ...CONTEXT_LEAK, id: 'unclassified', site } }),
    contact: 'answered',
    cases: [],
  }));
  const due = async () => {
    const situation = {
      cluster: 'prod',
      nodes,
      minSeverity: 'low',
      watchesKubelet: true,
      nowMs: clock.atMs,
    };
    return dueAlerts({ ...situation, snoozes: await snoozes.list(PERSON) }, []);
  };
  const steps = await due();
  const incidents = steps.map(({ incident }) => incident);
  await tables.incidents.set(`prod/${SECOND_CHANNEL}`, incidents);
  for (const [index, alert] of steps.toReversed().entries()) {
    const [, suggested] = /snooze (\S+) 1d/.exec(textOf(alertView(alert, [])))!;
    await snoozes.snooze(PERSON, suggested!, DAY_MS);
    expect(await due()).toHaveLength(2 - index);
  }
  await expect(snoozes.snooze(PERSON, 'unclassified-00000000', DAY_MS)).rejects.toThrow(/No node/);
});

it('ends the snooze of a node that has left', async () => {
  const { snoozes, sweep, replay } = await testFleet([LEAKING, HEALTHY]);
  await snoozes.snooze(PERSON, 'node-1', DAY_MS);
  replay.removeNode('node-1');
  await sweep();
  expect(await snoozes.snooze(PERSON, 'node-1', 0)).toMatchObject({ hadSnooze: true });
  expect(await snoozes.list(PERSON)).toEqual([]);
});

it('keeps a snooze to its length when it was set by a clock 40 days ahead', async () => {
  const { snoozes, sweep, said, clock } = await testFleet([LEAKING]);
  clock.atMs += 40 * DAY_MS;
  await snoozes.snooze(PERSON, 'prod', HOUR_MS);
  clock.atMs -= 40 * DAY_MS;
  await sweep();
  expect(said()).toEqual([]);
  await sweep(2 * HOUR_MS);
  expect(said()).toEqual([expect.stringContaining('has a leak')]);
});

it('asks what to snooze when it is given only a duration', async () => {
  const { ask } = await testBot();
  await ask('snooze 4h', /What should be snoozed\?/);
});
