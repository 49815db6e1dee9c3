import { describe, expect, it } from 'vitest';
import { DAY_MS } from '../../../src/core/node/units.ts';
import { APPROVER, CHANNEL, textOf } from '../../../src/demo/slack/stand-in.ts';
import { digestView } from '../../../src/features/digests/views/digest.ts';
import { dueAlerts } from '../../../src/features/incidents/rules/due-alerts.ts';
import { toCsv } from '../../../src/features/nodes/views/csv.ts';
import { HEALTHY, LEAKING } from '../../support/bot.ts';
import { testFleet } from '../../support/fleet.ts';
import { CONTEXT_LEAK, healthy } from '../sweep/samples.ts';

const PERSON = { kind: 'person', userId: APPROVER, channelId: CHANNEL } as const;
const DAILY = { words: ['daily', '09:00'], selector: null, changesOnly: false };
const restarted = () =>
  ({ recording: 'context-leak-restarted', processStartMs: Date.now() }) as const;

describe('a mitigation', () => {
  it('does not count an earlier restart when a node only left', async () => {
    const { sweep, said, replay } = await testFleet([LEAKING, HEALTHY]);
    await sweep();
    replay.changeNode('node-1', restarted());
    await sweep();
    replay.addNode({ ...LEAKING, name: 'node-3' });
    await sweep();
    replay.removeNode('node-3');
    await sweep();
    expect(said().slice(1)).toEqual([
      expect.stringContaining('Mitigated: 1 kubelet restarted'),
      expect.stringContaining('Again: '),
      expect.stringContaining('Mitigated: the leaking nodes are gone'),
    ]);
  });

  it('does not take a new machine of the same name for a restart', async () => {
    const { sweep, said, replay } = await testFleet([LEAKING]);
    await sweep();
    replay.changeNode('node-1', { ...restarted(), uid: 'another' });
    await sweep();
    expect(said()[1]).toContain('Mitigated: the leaking nodes are gone');
  });

  it('counts a restarted kubelet whose leak was too mild to alert', () => {
    const cause = CONTEXT_LEAK.id;
    const nodes = ['high', 'low'].map((peak) => ({
      brief: healthy(peak),
      contact: 'answered',
      cases: [{ causes: [cause], peak, state: 'freed', restartedAtMs: 2, fixedBy: null }],
    }));
    const incident = { cause, leak: CONTEXT_LEAK, state: 'open', serial: 1, openedAtMs: 1 };
    const settings = { cluster: 'prod', watchesKubelet: true, minSeverity: 'high', snoozes: [] };
    expect(dueAlerts({ ...settings, nodes, nowMs: 3 }, [incident])).toMatchObject([
      { restarted: 2 },
    ]);
  });
});

it('tells a kubelet that somebody restarted from a node that left', async () => {
  const nodes = [LEAKING, { ...LEAKING, name: 'node-2' }];
  const { fleet, sendDigests, said, replay, clock } = await testFleet(nodes, { ALERT_CHANNEL: '' });
  await fleet.subscribe(PERSON, DAILY);
  clock.atMs += DAY_MS;
  await sendDigests();
  replay.changeNode('node-1', restarted());
  replay.removeNode('node-2');
  clock.atMs += DAY_MS;
  await sendDigests();
  expect(said()[1]).toContain('node-1 restarted, so the leak may return; node-2 stopped leaking');
});

it('gives no green tick to a selector that matches nothing', async () => {
  const { fleet } = await testFleet([HEALTHY]);
  const { digest } = await fleet.overview(PERSON, { cluster: null, selector: 'pool=z' });
  expect(textOf(digestView(digest, []))).toBe(
    '❓ There are no nodes in prod with pool=z. Check the selector.',
  );
});

describe('a leaking kubelet that stopped answering', () => {
  it('is shown with the age of its last answer, among the unmeasured', async () => {
    const { fleet, sweep, replay, clock } = await testFleet([LEAKING, HEALTHY]);
    await sweep();
    const lastAnswer = new Date(clock.atMs).toISOString();
    replay.changeNode('node-1', { failure: 'down' });
    await sweep(3 * DAY_MS);
    const { digest } = await fleet.overview(PERSON, { cluster: null, selector: null });
    const text = textOf(digestView(digest, []));
    expect(text).toContain('1 leaking when last measured, 1 healthy');
    expect(text).toContain('These figures are from its last answer, 3 days ago.');
    expect(text).toContain(
      'Could not be measured: node-1 (leaking at its last answer, 3 days ago)',
    );
    expect(text).not.toMatch(/Measured: |evictions/);
    expect(toCsv(digest.views)).toMatch(new RegExp(`silent_since.*\r\n.*node-1.*${lastAnswer}",`));
  });

  it('is news once to a digest of changes only', async () => {
    const env = { ALERT_CHANNEL: '' };
    const { fleet, sendDigests, said, replay, clock } = await testFleet([LEAKING], env);
    await fleet.subscribe(PERSON, { ...DAILY, changesOnly: true });
    for (let days = 0; days < 3; days++) {
      clock.atMs += DAY_MS;
      await sendDigests();
      replay.changeNode('node-1', { failure: 'down' });
    }
    expect(said().slice(1)).toEqual([expect.stringContaining('leaking when last measured')]);
  });
});
