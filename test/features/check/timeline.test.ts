import { expect, test } from 'vitest';
import { SECOND_CHANNEL, textOf } from '../../../src/demo/slack/stand-in.ts';
import {
  MAX_MILESTONES,
  entriesAbout,
  withVerdict,
} from '../../../src/features/nodes/rules/milestones.ts';
import { HEALTHY, LEAKING, testBot } from '../../support/bot.ts';
import { eventually } from '../../support/time.ts';

test("a node's history and its report have the leak from its proof to its fix", async () => {
  const env = { ALERT_CHANNEL: SECOND_CHANNEL, ALERT_MIN_SEVERITY: 'low' };
  const upgraded = { recording: 'healthy-busy', version: 'v1.36.3' } as const;
  const { ask, seen, slack, cluster } = await testBot({ env, nodes: [LEAKING, HEALTHY] });
  const summary = await ask('node-1', /is leaking/);
  await seen(/has a leak/);
  await ask(
    'snooze pod-sync-context for 1 day: 2 pools <!here> to go',
    /Reason: 2 pools <!here> to go/,
  );
  await ask('snooze node-2 1h', /snoozed/);
  await ask('snooze', /pod-sync-context.*2 pools/);
  await slack.click(summary, 'restart.approve');
  await seen(/kubelet restarted/);
  cluster.changeNode('node-1', { ...upgraded, processStartMs: Date.now() - 1000 });
  const after = await ask('node-1', /node-1: the kubelet is healthy/);

  const history = textOf(await ask('history node-1', /History, newest first/));
  expect(history).toMatch(
    /fixed: The fix is verified.*v1.36.3.*restarted.*approved.*snoozed.*24 hours: 2 pools/s,
  );
  expect(history).toMatch(/snoozed.*alerted: An alert of pod-sync-context.*proven: Severity/s);
  expect(history).not.toContain('node-2');

  await slack.click(after, 'check.details');
  const report = () =>
    slack.messages.flatMap(({ files }) => files).find(({ name }) => name === 'report.md');
  await eventually(report).toBeDefined();
  const events = [
    ...Buffer.from(report()!.bytes)
      .toString()
      .matchAll(/^\| \d{4}-\S+ \S+ \| (\w+) /gm),
  ].map((row) => row[1]);
  expect(events.filter((event) => !['requested', 'started'].includes(event))).toEqual([
    'proven',
    'alerted',
    'snoozed',
    'approved',
    'restarted',
    'ended',
    'fixed',
  ]);
});

const LEAK = { id: 'x', site: null };
const STEPS = {
  healthy: { verdict: 'healthy', severity: 'none', leak: null },
  unknown: { verdict: 'unknown', severity: 'none', leak: null },
  suspect: { verdict: 'suspect', severity: 'none', leak: null },
  low: { verdict: 'leak', severity: 'low', leak: LEAK },
  high: { verdict: 'leak', severity: 'high', leak: LEAK },
};
const play = (steps: string) =>
  steps.split(' ').reduce(
    (known, step, atMs) => {
      const node: any = { status: { ...STEPS[step], others: [] }, trail: null };
      return withVerdict(known, node, { atMs, describe: () => '' });
    },
    [] as ReturnType<typeof withVerdict>,
  );

test.each([
  ['healthy unknown healthy', ''],
  ['suspect healthy suspect unknown suspect low', 'suspected proven'],
  ['low unknown low high low high suspect', 'proven worsened'],
  ['low healthy healthy suspect high', 'proven ended suspected proven'],
])('%s makes the milestones %j', (steps, events) => {
  expect(
    play(steps)
      .map(({ event }) => event)
      .join(' '),
  ).toBe(events);
});

test('a leak that keeps coming back stays within bounds, and keeps its beginning', () => {
  const milestones = play(`suspect${' low healthy'.repeat(100)}`);
  expect(milestones).toHaveLength(MAX_MILESTONES);
  expect([0, 1, -1].map((at) => milestones.at(at)!.atMs)).toEqual([0, 1, 200]);
});

test("an alert from before a node leaked is not that node's", () => {
  const alerted = (atMs) =>
    ({ atMs, event: 'alerted', by: null, text: '', about: { kind: 'cause', name: 'x' } }) as const;
  expect(entriesAbout('a', play('healthy healthy low'), [alerted(1), alerted(3)])).toEqual([
    alerted(3),
  ]);
});
