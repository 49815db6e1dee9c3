import { isPastedAlert } from '../../core/node/pasted-alert.ts';
import { badCommand } from '../../core/node/problem.ts';
import { truncate } from '../../core/node/units.ts';
import { keywordLike } from './mistyped-keyword.ts';
import { type Stop, stopIn } from '../../features/restarts/slack/stop-words.ts';

export type Command =
  | { readonly kind: 'help' }
  | { readonly kind: 'check'; readonly names: readonly string[] }
  | {
      readonly kind: 'restart';
      readonly names: readonly string[];
      readonly component?: 'runtime';
      readonly emergency: string | null;
    }
  | { readonly kind: 'history' | 'resume' | 'versions'; readonly name: string | null }
  | Stop
  | { readonly kind: 'all' | 'digest' | 'snooze' | 'plan' | 'auto-restart'; readonly rest: string };

/** The first word as a keyword, what follows it, and the whole, all tidied. */
export function splitKeyword(typed: string): { keyword: string; rest: string; text: string } {
  const text = tidy(typed);
  const [, first = '', rest = ''] = /^(\S*)\s*(.*)$/.exec(text) ?? [];
  return { keyword: first.toLowerCase().replaceAll(/^[*_]+|[*_,:]+$/g, ''), rest, text };
}

export function parseCommand(typed: string): Command {
  const { keyword, rest, text } = splitKeyword(typed);
  const stop = stopIn(text);
  if (stop) return stop;
  switch (keyword) {
    case 'help':
    case '--help':
    case '-h':
    case '?':
      return { kind: 'help' };
    case 'all':
    case 'digest':
    case 'snooze':
    case 'plan':
    case 'auto-restart':
      return { kind: keyword, rest };
    case 'history':
    case 'resume':
    case 'versions':
      return { kind: keyword, name: atMostOne(keyword, namesIn(rest)) };
    case 'restart':
      return parseRestart(rest);
    default:
      return parseCheck(keyword === 'check' ? rest : text, keywordLike(keyword) !== null);
  }
}

/** Undoes what Slack, phones and copying do to a command. */
function tidy(typed: string): string {
  return typed
    .replaceAll(/<(?:[a-z]+:[^|>]*\|([^>]*)|https?:\/\/([^|>]*?)\/?)>/gi, '$1$2')
    .replaceAll(/&(amp|lt|gt);/g, (_, name) => ({ lt: '<', gt: '>' })[name as string] ?? '&')
    .replaceAll(/[\u200b-\u200d\u2060\ufeff`"“”„«»]|(?<![\p{L}\d])['‘’]|['‘’](?!\p{L})/gu, '')
    .replaceAll(/\s+/g, ' ')
    .replaceAll(/(?<=^| )[–—](?=\p{L})/gu, '--')
    .replaceAll(/[\u2010-\u2015\u2212]/g, '-')
    .trim()
    .replace(/^\/[\w-]+( |$)/, '');
}

/** A sentence that starts like a command is no alert: its writer must hear that nothing was done. */
function parseCheck(text: string, startsLikeCommand: boolean): Command {
  if (/^(--?l|--selector)([ =]|$)/i.test(text)) return { kind: 'all', rest: text };
  if (!startsLikeCommand && isPastedAlert(text)) return { kind: 'check', names: [text] };
  const [, pods] = /^pods?(?: |$)(.*)/i.exec(text) ?? [];
  const names = pods === undefined ? namesIn(text) : podsIn(pods);
  return names.length === 0 ? { kind: 'help' } : { kind: 'check', names };
}

/** `[NAMESPACE/]NAME…`, or with kubectl's `-n NAMESPACE`. */
function podsIn(text: string): string[] {
  const flag = /(?:^| )(?:-n|--namespace)[ =](\S+)/i;
  const namespace = flag.exec(text)?.[1]?.toLowerCase();
  const names = namesIn(text.replace(flag, ''));
  if (names.length === 0) {
    throw badCommand('Say which pod.', 'For example: `/kubelet-check pod shop/checkout-0`.');
  }
  return names.map((name) => ['pod', namespace, name].filter(Boolean).join('/'));
}

const RUNTIME_FLAG = /(?:^| )--?(?:runtime|containerd)(?= |$)/gi;
export const NOW_FLAG = /(?:^| )--?now(?:[ =:]+|$)/i;

/** What follows `restart`, in its parts. All that follows `--now` is the reason, and only text. */
export function splitRestart(rest: string): {
  named: string;
  isRuntime: boolean;
  reason: string | null;
} {
  const now = NOW_FLAG.exec(rest);
  const before = rest.slice(0, now?.index);
  const named = before.replaceAll(RUNTIME_FLAG, '');
  return {
    named,
    isRuntime: named !== before,
    reason: now && rest.slice(now.index + now[0].length),
  };
}

function parseRestart(rest: string): Command {
  const { named, isRuntime, reason } = splitRestart(rest);
  const names = namesIn(named);
  const lacksReason = /^(false|no|0|[^\p{L}\p{N}]*)$/iu.test(reason ?? '');
  if (names.length === 0 || (reason !== null && (lacksReason || names.length > 1))) {
    const example = `/kubelet-check restart NODE${isRuntime ? ' --runtime' : ''}`;
    throw badCommand(
      reason === null
        ? 'Say which node to restart.'
        : 'An emergency restart takes one node, and then a reason.',
      `For example: \`${example}\`, or \`${example} --now pods are being evicted\`.`,
    );
  }
  return { kind: 'restart', names, emergency: reason, ...(isRuntime && { component: 'runtime' }) };
}

export function wordsIn(text: string): string[] {
  const words = text.toLowerCase().split(/[\s,;]+/);
  // A cluster's name may begin with an underscore, which is italics only if another closes it.
  const opening = words.some((word) => /_[*~).:!?]*$/.test(word)) ? /^[*_~(]+/ : /^[*~(]+/;
  return words.map((word) => word.replace(opening, '').replace(/[*_~).:!?]+$/, '')).filter(Boolean);
}

function namesIn(text: string): string[] {
  const words = wordsIn(text);
  const flag = words.find((word) => word.startsWith('-'));
  if (flag) {
    throw badCommand(
      `\`${truncate(flag, 60)}\` is not an option here.`,
      'See `/kubelet-check help`.',
    );
  }
  return [...new Set(words.map((word) => truncate(word, 400)))];
}

function atMostOne(keyword: string, names: readonly string[]): string | null {
  if (names.length <= 1) return names[0] ?? null;
  throw badCommand(
    `\`${keyword}\` takes one name at most, so nothing was done.`,
    'See `/kubelet-check help`.',
  );
}

const SELECTOR_FLAG = /(?:^|\s)(?:--selector|--?l)(?:[\s=]+|$)/i;

/** A selector can hold spaces, as in `zone in (a, b)`, so it takes the rest of the line. */
export function splitSelector(text: string): { words: string[]; selector: string | null } {
  const [before = '', ...selectors] = text.split(SELECTOR_FLAG).map((part) => part.trim());
  if (selectors.includes('')) {
    throw badCommand('`-l` needs a selector.', 'For example: `-l pool=batch,zone!=a`.');
  }
  return { words: before.split(/\s+/).filter(Boolean), selector: selectors.join(',') || null };
}
