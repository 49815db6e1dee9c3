import { expect, test } from 'vitest';
import type { Case } from '../../../src/core/node/case.ts';
import { SECOND_CHANNEL, textOf } from '../../../src/demo/slack/stand-in.ts';
import { followCase, transitionsOf } from '../../../src/features/nodes/rules/follow-case.ts';
import { MAX_TRANSITIONS } from '../../../src/features/nodes/timeline.ts';
import { HEALTHY, LEAKING, testBot } from '../../support/bot.ts';
import { storageOn, testStore } from '../../support/stores.ts';
import { eventually, passTime, useTestTime } from '../../support/time.ts';
import { CONTEXT_LEAK, healthy, leaking, sightingOf } from '../sweep/samples.ts';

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
  // Two starts within two seconds would count as one process.
  await passTime(5000);
  cluster.changeNode('node-1', { ...upgraded, processStartMs: useTestTime().nowMs() - 1000 });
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
    'freed',
    'fixed',
  ]);
});

const STEPS = {
  healthy: healthy('a'),
  restart: healthy('a'),
  unknown: healthy('a', { verdict: 'unknown' }),
  suspect: healthy('a', { verdict: 'suspect', summary: CONTEXT_LEAK.symptom }),
  low: leaking('a', { severity: 'low' }),
  high: leaking('a'),
};

/** The timeline of a node whose verdicts are these, a millisecond apart. */
async function play(steps: string, alertedAtMs: number[] = []) {
  const { timeline } = storageOn(await testStore());
  let known: Case | null = null;
  for (const [atMs, step] of steps.split(' ').entries()) {
    const seen = sightingOf(STEPS[step], atMs, step === 'restart');
    const before = known;
    known = followCase(before, seen, []);
    const transitions = known ? transitionsOf(before, known, seen) : [];
    const judgement = { report: { node: 'a', problems: [] }, transitions, incidents: [] };
    await timeline.noteJudgement({ cluster: 'prod', node: 'a' }, judgement);
  }
  const about = { kind: 'cause', name: CONTEXT_LEAK.id } as const;
  for (const atMs of alertedAtMs) {
    await timeline.note('prod', { atMs, event: 'alerted', by: null, text: '', about });
  }
  const entries = await (await timeline.reader('prod'))('a');
  return entries.map(({ event, at }) => ({ event, atMs: Date.parse(at) }));
}

test.each([
  ['healthy unknown healthy', ''],
  ['suspect healthy suspect unknown suspect low', 'suspected proven'],
  ['low unknown low high low high suspect', 'proven worsened'],
  ['low healthy healthy suspect high', 'proven ended suspected proven'],
  ['low restart healthy low', 'proven freed proven'],
])('%s makes the timeline %j', async (steps, events) => {
  expect((await play(steps)).map(({ event }) => event).join(' ')).toBe(events);
});

test('a leak that keeps coming back stays within bounds, and keeps its beginning', async () => {
  const entries = await play(`suspect${' low healthy'.repeat(100)}`);
  expect(entries).toHaveLength(MAX_TRANSITIONS);
  expect([0, 1, -1].map((at) => entries.at(at)!.atMs)).toEqual([0, 1, 200]);
});

test("an alert from before a node leaked is not that node's", async () => {
  expect(await play('healthy healthy low', [1, 3])).toEqual([
    { event: 'proven', atMs: 2 },
    { event: 'alerted', atMs: 3 },
  ]);
});
