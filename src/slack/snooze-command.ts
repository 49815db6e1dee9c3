import { badCommand } from '../model/problem.ts';
import { parseDurationMs, truncate } from '../model/units.ts';
import { snoozeListView, snoozedView, unsnoozedView } from '../present/slack/snoozes.ts';
import { SNOOZE_USAGE } from '../services/fleet/snooze-service.ts';
import type { UseCases } from '../services/use-cases.ts';
import type { Conversation } from './conversation.ts';

/** `snooze TARGET DURATION`, `snooze TARGET off`, `snooze [list]` */
export async function snoozeCommand(
  { snoozes }: UseCases,
  conversation: Conversation,
  rest: string,
): Promise<void> {
  const { person } = conversation;
  const [typed, ...words] = rest.split(/\s+/).filter(Boolean);
  if (typed === undefined || /^(list|status)$/i.test(rest.trim())) {
    return conversation.whisper(snoozeListView(await snoozes.list(person), SNOOZE_USAGE));
  }
  // kubectl writes a node as `node/NAME`.
  const name = typed.replace(/(^|\/)(nodes?|no)\/(?=[^/]+$)/i, '$1');
  const forMs = readDuration(words.join(' ').replace(/^for /i, ''));
  const result = await conversation.withProgress('setting', snoozes.snooze(person, name, forMs));
  const view =
    forMs > 0
      ? snoozedView(name, result, forMs, person.userId)
      : unsnoozedView(result, person.userId);
  await (forMs > 0 || result.hadSnooze ? conversation.say(view) : conversation.whisper(view));
}

function readDuration(text: string): number {
  const durationMs = /^off$/i.test(text) ? 0 : parseDurationMs(text);
  if (durationMs !== null) return durationMs;
  const cause = text ? `\`${truncate(text, 40)}\` is not a duration.` : 'For how long?';
  throw badCommand(cause, SNOOZE_USAGE);
}
