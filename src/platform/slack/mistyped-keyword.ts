import { distance } from 'fastest-levenshtein';
import { KEYWORDS, type Keyword } from './views/mistyped.ts';

const OTHER_WORDS = new Map<string, Keyword>([
  ['stop', 'pause'],
  ['halt', 'pause'],
  ['unpause', 'resume'],
  ['reboot', 'restart'],
  ['mute', 'snooze'],
  ['silence', 'snooze'],
]);

/** The keyword that a word may have been meant as. It can be a node's name all the same. */
export function keywordLike(word: string): Keyword | null {
  const near = KEYWORDS.filter((keyword) => {
    // Two edits cover two letters that were swapped, and would turn a short keyword into any word.
    const isSwap = sorted(word) === sorted(keyword);
    return distance(word, keyword) <= (keyword.length > 4 || isSwap ? 2 : 1);
  });
  const [nearest = null] = near.toSorted((a, b) => distance(word, a) - distance(word, b));
  return OTHER_WORDS.get(word) ?? nearest;
}

function sorted(word: string): string {
  return word.split('').sort().join('');
}
