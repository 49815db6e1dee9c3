import { badCommand } from '../../core/node/problem.ts';
import { truncate } from '../../core/node/units.ts';

/** The first word as a keyword, what follows it, and the whole, all tidied. */
export function splitKeyword(typed: string): { keyword: string; rest: string; text: string } {
  const text = tidy(typed);
  const [, first = '', rest = ''] = /^(\S*)\s*(.*)$/.exec(text) ?? [];
  return { keyword: first.toLowerCase().replaceAll(/^[*_]+|[*_,:]+$/g, ''), rest, text };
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

export function wordsIn(text: string): string[] {
  const words = text.toLowerCase().split(/[\s,;]+/);
  // A cluster's name may begin with an underscore, which is italics only if another closes it.
  const opening = words.some((word) => /_[*~).:!?]*$/.test(word)) ? /^[*_~(]+/ : /^[*~(]+/;
  return words.map((word) => word.replace(opening, '').replace(/[*_~).:!?]+$/, '')).filter(Boolean);
}

export function namesIn(text: string): string[] {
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

export function atMostOneName(keyword: string, text: string): string | null {
  const names = namesIn(text);
  if (names.length <= 1) return names[0] ?? null;
  throw badCommand(
    `\`${keyword}\` takes one name at most, so nothing was done.`,
    'See `/kubelet-check help`.',
  );
}

/** All that follows it is a reason, and only text. */
export const NOW_FLAG = /(?:^| )--?now(?:[ =:]+|$)/i;

const SELECTOR_FLAG = /(?:^|\s)(?:--selector|--?l)(?:[\s=]+|$)/i;

/** A selector can hold spaces, as in `zone in (a, b)`, so it takes the rest of the line. */
export function splitSelector(text: string): { words: string[]; selector: string | null } {
  const [before = '', ...selectors] = text.split(SELECTOR_FLAG).map((part) => part.trim());
  if (selectors.includes('')) {
    throw badCommand('`-l` needs a selector.', 'For example: `-l pool=batch,zone!=a`.');
  }
  return { words: before.split(/\s+/).filter(Boolean), selector: selectors.join(',') || null };
}
