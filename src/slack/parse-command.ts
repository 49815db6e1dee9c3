import { isPastedAlert } from '../model/pasted-alert.ts';
import { badCommand } from '../model/problem.ts';
import { truncate } from '../model/units.ts';
import { keywordLike } from './mistyped-keyword.ts';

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
  | { readonly kind: 'pause'; readonly words: readonly string[] }
  | { readonly kind: 'all' | 'digest' | 'snooze' | 'plan' | 'auto-restart'; readonly rest: string };

const MAX_REASON_LENGTH = 300;

/** The first word as a keyword, what follows it, and the whole, all tidied. */
export function splitKeyword(typed: string): { keyword: string; rest: string; text: string } {
  const text = tidy(typed);
  const [, first = '', rest = ''] = /^(\S*)\s*(.*)$/.exec(text) ?? [];
  return { keyword: first.toLowerCase().replaceAll(/^[*_]+|[*_,:]+$/g, ''), rest, text };
}

export function parseCommand(typed: string): Command {
  const { keyword, rest, text } = splitKeyword(typed);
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
    case 'pause':
      return { kind: keyword, words: wordsIn(rest) };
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
    .replaceAll(/[\u200b-\u200d\u2060\ufeff`"“”„«»]|(?<!\p{L})['‘’]|['‘’](?!\p{L})/gu, '')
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

const RUNTIME_FLAG = /(?:^| )--?(?:runtime|containerd)(?= |$)/gi;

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

function parseRestart(typed: string): Command {
  const rest = typed.replaceAll(RUNTIME_FLAG, '');
  const [, before = rest, reason] = /^(.*?)(?:^| )--?now(?:[ =:]+(.*))?$/i.exec(rest) ?? [];
  const names = namesIn(before);
  const isEmergency = before !== rest;
  if (names.length === 0 || (isEmergency && (!reason || names.length > 1))) {
    throw badCommand(
      isEmergency
        ? 'An emergency restart takes one node, and then a reason.'
        : 'Say which node to restart.',
      'For example: `/kubelet-check restart node-1`, or `/kubelet-check restart node-1 --now pods are being evicted`.',
    );
  }
  const emergency = reason ? truncate(reason, MAX_REASON_LENGTH) : null;
  return { kind: 'restart', names, emergency, ...(rest !== typed && { component: 'runtime' }) };
}

function wordsIn(text: string): string[] {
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
