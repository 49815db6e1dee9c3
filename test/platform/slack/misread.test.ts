import { expect, test } from 'vitest';
import { textOf } from '../../../src/demo/slack/stand-in.ts';
import { HEALTHY, testBot } from '../../support/bot.ts';

test('a mistyped keyword says what was not done, and a node of such a name is checked', async () => {
  const { ask } = await testBot({ nodes: [{ name: 'paused' }] });
  await ask('puase', /^Nothing was paused.*`?\/kubelet-check pause/);
  await ask('puase until we know what broke', /Nothing was paused/);
  await ask('unpause', /^Nothing was resumed/);
  await ask('restrat', /^Nothing was restarted/);
  expect(textOf(await ask('paused', /RSS/))).not.toContain('Nothing was');
  await ask('node-9', /^There is no node named/);
});

test('it says so too while the cluster does not answer', async () => {
  const { ask, cluster } = await testBot();
  cluster.fail({ status: 500, times: Infinity });
  await ask('puase', /Nothing was paused.*500/);
});

test("snooze takes kubectl's name for a node, and `list`", async () => {
  const { ask } = await testBot({ nodes: [HEALTHY] });
  for (const name of ['node/node-2', 'replay/nodes/node-2']) {
    await ask(`snooze ${name} 1d`, /^(?!⚠️).*node-2/);
  }
  await ask('snooze list', /^(?!⚠️)[^]*node-2/);
});

test('a digest takes its time first, and no unclear zone', async () => {
  const { ask } = await testBot({ nodes: [HEALTHY] });
  await ask('digest 9am', /every day at 09:00/);
  await ask('digest 10:00 daily replay', /every day at 10:00/);
  await ask('digest daily 9am BST', /⚠️.*Europe\/London/);
});
