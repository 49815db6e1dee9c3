import { MAX_NAME_LENGTH } from './limits.ts';

/** Go's longest lines list a stack's addresses, and are far shorter. The rest is not read. */
const MAX_LINE_LENGTH = 4 * MAX_NAME_LENGTH;

/** For refusing a text that is past a limit before any time goes into reading it. */
export function hasMoreThan(limit: number, mark: string, text: string): boolean {
  let at = -1;
  for (let count = 0; count <= limit; count++) {
    at = text.indexOf(mark, at + 1);
    if (at === -1) return false;
  }
  return true;
}

/** Trimmed, without the empty ones, and one at a time: a list of them all can outgrow the heap. */
export function* linesOf(text: string): Generator<string> {
  for (const [line] of text.matchAll(/\S[^\n]*/g)) yield line.slice(0, MAX_LINE_LENGTH).trimEnd();
}
