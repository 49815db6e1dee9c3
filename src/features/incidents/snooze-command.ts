import { badCommand } from '../../core/node/problem.ts';
import { parseDurationMs, truncate } from '../../core/node/units.ts';
import { command } from '../../platform/slack/command.ts';
import type { Conversation } from '../../platform/slack/conversation.ts';
import { onlyNodeOf, type ThreadSubject } from '../../platform/slack/thread-subject.ts';
import { SNOOZE_USAGE, type SnoozeService } from './snooze-service.ts';
import { snoozedView, snoozeListView, unsnoozedView } from './views/snoozes.ts';

const MAX_REASON_LENGTH = 200;
/** "1 day 12 hours" */
const MAX_DURATION_WORDS = 4;

/** `snooze TARGET DURATION [REASON]`, `snooze TARGET off`, `snooze [list]` */
export const SNOOZE = command({
  name: 'snooze',
  mistakenAs: ['mute', 'silence'],
  notDone: 'Nothing was snoozed',
  help: {
    topic: 'quiet',
    lines: [
      '`snooze node-1 2d upgrade on Monday`: quiet the alerts of a node, a cause or a cluster',
    ],
  },
  parse: (rest, { thread }) =>
    thread && startsWithDuration(rest) ? `${targetOf(thread)} ${rest}` : rest,
  run: snoozeCommand,
});

function targetOf(thread: ThreadSubject): string {
  if (thread.cause) return `${thread.cluster}/${thread.cause.snoozeName}`;
  return onlyNodeOf(thread);
}

function startsWithDuration(text: string): boolean {
  const [first = '', second = ''] = text.replace(/^for /i, '').split(/[,:]? /);
  return (
    /^off$/i.test(first) || (parseDurationMs(first) ?? parseDurationMs(first + second)) !== null
  );
}

async function snoozeCommand(
  { snoozes }: { readonly snoozes: SnoozeService },
  conversation: Conversation,
  rest: string,
): Promise<void> {
  const { person } = conversation;
  const [typed, ...words] = rest.split(/\s+/).filter(Boolean);
  if (typed === undefined || /^(list|status)$/i.test(rest.trim())) {
    return conversation.whisper(snoozeListView(await snoozes.list(person), SNOOZE_USAGE));
  }
  if (startsWithDuration(rest) && !startsWithDuration(words.join(' ')))
    throw badCommand('What should be snoozed? Name it before the duration.', SNOOZE_USAGE);
  // kubectl writes a node as `node/NAME`.
  const name = typed.replace(/(^|\/)(nodes?|no)\/(?=[^/]+$)/i, '$1');
  const { forMs, reason } = readTerms(words.slice(/^for$/i.test(words[0] ?? '') ? 1 : 0));
  const snoozing = snoozes.snooze(person, name, forMs, reason);
  const result = await conversation.withProgress('setting', snoozing);
  const view =
    forMs > 0
      ? snoozedView(name, result, forMs, person.userId)
      : unsnoozedView(result, person.userId);
  await (forMs > 0 || result.hadSnooze ? conversation.say(view) : conversation.whisper(view));
}

/** The longest run of words that is a duration, and then the reason. */
function readTerms(words: readonly string[]): { forMs: number; reason?: string } {
  for (let count = Math.min(words.length, MAX_DURATION_WORDS); count > 0; count--) {
    const start = words.slice(0, count).join(' ').replace(/[,:]$/, '');
    const forMs = /^off$/i.test(start) ? 0 : parseDurationMs(start);
    const reason = words.slice(count).join(' ').replace(/^-+ /, '');
    // "4h 30" is more likely a duration gone wrong than a reason.
    if (forMs === null || /^\d\S*$/.test(reason)) continue;
    return { forMs, reason: truncate(reason, MAX_REASON_LENGTH) || undefined };
  }
  const text = words.join(' ');
  const cause = text ? `\`${truncate(text, 40)}\` is not a duration.` : 'For how long?';
  throw badCommand(cause, SNOOZE_USAGE);
}
