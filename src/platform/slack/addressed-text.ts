import { labelSetsIn } from '../../core/node/pasted-alert.ts';
import { badCommand } from '../../core/node/problem.ts';
import { NOW_FLAG, splitKeyword } from './command-text.ts';
import { type Command, stopCommandIn } from './command.ts';

/**
 * Tells a command from talk about one. Each function takes a message's `parts`: its text, cut at
 * the mentions of the bot.
 */

const GREETING = /^(?:[\s,]|:(?![\w+-]+:))*(?:(?:hey|hi|hello|please|pls)(?![\w-])[\s,!:]*)*/i;
const COPIED_IN = /\s(?:cc|fyi):?(?:\s+<[@!][^>]*>)+\s*$/i;
/** Code, quotes, struck-out text and block quotes. One that is not closed runs to the end. */
const QUOTED =
  /```.*?(?:```|$)|`[^`]*`?|["“„«][^"“”»]*["“”»]?|(?<!\p{L})['‘][^'’]*['’]?|~[^~]*~|(?<=^|\n) *(?:(?:&gt;){3}.*|(?:&gt;|>)[^\n]*)/gsu;
/** A code block of several lines is a log or an alert, whatever word it begins with. */
const PASTED_LINES = /```\n?[^`\n]+\n+[^`\n].*?(?:```|$)/gs;
const CLAUSE_END = /[,.;!?…]+\s|\s[-–—]\s/;
const MAX_WORDS_OF_LATER_STOP = 5;

export function wholeText(parts: readonly string[]): string {
  return parts.join(' ').replace(GREETING, '').replace(COPIED_IN, '').trim();
}

/** The words of a message that stop something. They count even in quotes, or late in a sentence. */
export function stopTextIn(commands: readonly Command[], parts: readonly string[]): string | null {
  const tidied = (text: string): string => splitKeyword(text).text;
  const spoken = parts.map((part) => part.replaceAll(PASTED_LINES, '\n… code\n'));
  const laterClauses = spoken.flatMap((part) => {
    const line = tidied(part.trim().split('\n')[0] ?? '');
    // An alert's advice is no request, and neither is the reason for a snooze or an emergency.
    if (labelSetsIn(line).length > 0 || splitKeyword(line).keyword === 'snooze') return [];
    const clauses = line.split(NOW_FLAG)[0]?.split(CLAUSE_END).slice(1) ?? [];
    return clauses.filter((clause) => clause.split(' ').length <= MAX_WORDS_OF_LATER_STOP);
  });
  return (
    [...spoken.map(tidied), ...laterClauses].find((text) => stopCommandIn(commands, text)) ?? null
  );
}

/** What to run of a message that stops nothing. Throws if it may only be quoting a command. */
export function commandTextIn(commands: readonly Command[], parts: readonly string[]): string {
  // The other commands only look, so they may be read from anywhere.
  const acting = new Set(
    commands.filter(({ notDone, isStop }) => notDone && !isStop).map(({ name }) => name),
  );
  const text = wholeText(parts);
  const whole = splitKeyword(text);
  const bare = splitKeyword(text.replaceAll(QUOTED, ' … '));
  const opensWithMention = parts.length === 1 || parts[0]?.replace(GREETING, '') === '';
  const isQuoted =
    bare.keyword !== whole.keyword || NOW_FLAG.test(bare.text) !== NOW_FLAG.test(whole.text);
  if (opensWithMention && !isQuoted && acting.has(whole.keyword)) return text;
  // A paste can begin with any word, as in "Restart count is high: node=node-1".
  const isAlert = labelSetsIn(text).length > 0 && !NOW_FLAG.test(whole.text);
  if (stopCommandIn(commands, whole.text) || (isAlert && acting.has(whole.keyword)))
    return `check ${text}`;
  const keywords = [text, ...parts].flatMap((part) =>
    [part, part.replace(/^(?:\s|~|>|&gt;)+/, '')].map((each) => splitKeyword(each).keyword),
  );
  const keyword = keywords.find((each) => acting.has(each));
  if (keyword === undefined) return text;
  throw badCommand(
    `Nothing was done: \`${keyword}\` counts only directly after a mention that begins the message, and not in quotes or code.`,
    'If you mean it, send it again as plain text. In a DM it needs no mention.',
  );
}
