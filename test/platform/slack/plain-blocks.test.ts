import { expect, test } from 'vitest';
import { checkBlocks } from '../../../src/demo/slack/limits.ts';
import { textOf } from '../../../src/demo/slack/stand-in.ts';
import { paragraph } from '../../../src/platform/slack/views/blocks.ts';
import { plainBlocks } from '../../../src/platform/slack/views/plain-blocks.ts';
import { actionsOf, testBot } from '../../support/bot.ts';
import { eventually } from '../../support/time.ts';

test('where Slack rejects rich text, a summary keeps its words and its buttons', async () => {
  const { slack, ask, cluster } = await testBot();
  slack.faults.rejectBlock('rich_text');
  const summary = await ask('node-1', /leaking[^]*startPodSync/);
  expect(actionsOf(summary)).toContain('restart.approve');
  expect(JSON.stringify(summary.blocks)).not.toContain('mrkdwn');
  await slack.click(summary, 'restart.approve');
  await eventually(() => textOf(summary)).toMatch(/kubelet restarted/);
  expect(cluster.restarts).toHaveLength(1);
});

test('where it rejects the buttons too, the words are still sent', async () => {
  const { slack, ask } = await testBot();
  slack.faults.rejectBlock('actions');
  await ask('node-1', /leaking[^]*startPodSync/);
});

test('a long paragraph is split into sections that Slack takes, and loses nothing', () => {
  const long = paragraph(...Array.from({ length: 12 }, () => ['*🔴*'.repeat(150)]));
  const blocks = plainBlocks([long]);
  expect(checkBlocks(blocks)).toEqual([]);
  expect(blocks.map(({ text }) => text.text).join('')).toBe(textOf({ blocks: [long] }));
});
