import type { WebClient } from '@slack/web-api';
import { type CheckResult, fail, ok, warn } from '../../platform/system/check-result.ts';
import { attempt } from '../../core/node/problem.ts';
import type { View } from '../../platform/slack/views/blocks.ts';
import { sampleChart, sampleView } from './sample-views.ts';
import { ask } from './ask-slack.ts';

/** The file is shared in no channel, so only the bot could see it, and is deleted again. */
export async function checkUpload(bot: WebClient): Promise<CheckResult[]> {
  const file = { file: Buffer.from('kubelet-check doctor\n'), filename: 'doctor.txt' };
  const tried = await attempt(ask(bot.filesUploadV2(file)));
  if (!tried.ok) {
    const fix = 'Allow files.slack.com in firewalls and proxies.';
    return [fail(`A file cannot be uploaded. ${tried.problem.cause}`, fix)];
  }
  const answer = tried.value;
  // The check of the scopes has said so already.
  if (answer === 'missing_scope') return [];
  if (typeof answer === 'string') {
    const fix = 'Ask a workspace admin to allow uploads: reports and profiles are sent as files.';
    return [fail(`Slack refuses an upload: ${answer}.`, fix)];
  }
  const id = answer.files[0]?.files?.[0]?.id;
  if (id) await attempt(bot.files.delete({ file: id }));
  return [ok('A file can be uploaded.')];
}

/** `blocks.validate` posts nothing. */
export async function checkBlocks(bot: WebClient, self: string): Promise<CheckResult> {
  const refusal = await refusalOf(bot, sampleView(self));
  if (refusal !== null && /^invalid_(blocks|message)/.test(refusal)) {
    return fail(
      `Slack refuses the blocks that messages are made of: ${refusal}.`,
      'Upgrade the bot, or report it. Until then messages are plain text, with their buttons.',
    );
  }
  if (refusal !== null) {
    return warn(
      `Slack did not say whether it takes the blocks of the messages: ${refusal}.`,
      'Type `/kubelet-check help` in Slack once the bot runs.',
    );
  }
  const chartRefusal = await refusalOf(bot, sampleChart());
  if (chartRefusal === null) return ok('Slack takes the blocks that messages are made of.');
  return warn(
    `Slack refuses its native chart block, so summaries go without one: ${chartRefusal}.`,
    'Press Details on a summary for the chart as a picture.',
  );
}

async function refusalOf(bot: WebClient, { blocks }: View): Promise<string | null> {
  const answer = await ask(bot.blocks.validate({ blocks: [...blocks] }));
  if (typeof answer === 'string') return answer;
  return answer.errors?.length ? 'invalid_blocks' : null;
}
