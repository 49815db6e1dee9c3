import { MAX_NAME_LENGTH } from './limits.ts';

/** Go's longest lines list a stack's addresses, and are far shorter. The rest is not read. */
const MAX_LINE_LENGTH = 4 * MAX_NAME_LENGTH;

const PIECE_LENGTH = 65_536;

/**
 * Changes a long text piece by piece, since a replacement holds memory for every match until it has
 * made the last. A piece ends only before a match of `boundary`, so that none of those is cut.
 */
export function inPieces(
  text: string,
  boundary: RegExp,
  change: (piece: string) => string,
): string {
  const next = new RegExp(boundary, 'g');
  const pieces: string[] = [];
  for (let from = 0; from < text.length;) {
    next.lastIndex = from + PIECE_LENGTH;
    const to = next.exec(text)?.index ?? text.length;
    // V8 may keep a result as a tree of all its fragments. A copy is one string.
    pieces.push(structuredClone(change(text.slice(from, to))));
    from = to;
  }
  return pieces.join('');
}

/** Trimmed, without the empty ones, and one at a time: a list of them all can outgrow the heap. */
export function* linesOf(text: string): Generator<string> {
  for (const [line] of text.matchAll(/\S[^\n]*/g)) yield line.slice(0, MAX_LINE_LENGTH).trimEnd();
}

/** `ssh -t` ends a line with CRLF, and Windows adds another CR when it saves that. */
export function withPlainLineEnds(text: string): string {
  if (!text.includes('\r')) return text;
  return inPieces(text, /(?<!\r)|(?!\r?\n)/, (piece) => piece.split(/\r\r?\n?/).join('\n'));
}
