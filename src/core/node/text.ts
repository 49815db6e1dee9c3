import { getBOMEncoding, legacyHookDecode, TextDecoder } from '@exodus/bytes/encoding-lite.js';

/** A file's text: UTF-8, or what its byte order mark says. Windows PowerShell's `>` writes UTF-16. */
export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes);
}

/** The same for a file that is too long to hold. */
export async function* decodePieces(pieces: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  for await (const piece of pieces) {
    decoder ??= new TextDecoder(getBOMEncoding(piece) ?? 'utf-8');
    yield decoder.decode(piece, { stream: true });
  }
}

/** Parsed, `[{},{},…]` takes twenty times its size, so a limit on bytes does not protect the heap. */
const MAX_JSON_MARKS = 3_000_000;

/** Null for text that is not JSON, or that holds more values than the process can afford. */
export function parseJson(text: string): unknown {
  if (text.length > MAX_JSON_MARKS && countMarks(text) > MAX_JSON_MARKS) return null;
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

/** Commas and opening brackets: every value but the outermost follows one. */
function countMarks(text: string): number {
  let count = 0;
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === ',' || character === '{' || character === '[') count++;
  }
  return count;
}
