import { Inflate } from 'pako';
import { decodeText } from '../node/text.ts';
import { formatBytes } from '../node/units.ts';
import { MAX_FILE_BYTES } from './limits.ts';
import { withPlainLineEnds } from './lines.ts';
import { cutOff, emptyFile, mangled, notAProfile, tooLarge } from './refusals.ts';

/** A profile is gzipped already, and people gzip it again. */
const MAX_GZIP_LAYERS = 3;

/* oxlint-disable no-control-regex -- control characters are what tells binary from text */
const BINARY = /[\0-\x08\x0e-\x19\x1c-\x1f]/;
/** Gzip starts with 1f 8b 08. Saving it as text changes the middle byte, and keeps the others. */
const MANGLED_GZIP = /^\x1f.{0,3}\x08/s;

/** Takes off what saving a file adds: gzip, a byte order mark, UTF-16 and CRLF. */
export function unpack(file: Uint8Array): string | Uint8Array {
  const bytes = ungzip(file);
  const head = decodeText(bytes.subarray(0, 512));
  if (MANGLED_GZIP.test(head)) throw mangled();
  if (BINARY.test(head)) return bytes;
  const text = withPlainLineEnds(decodeText(bytes));
  if (text.trim() === '') throw emptyFile();
  return text;
}

/** The content of a file that may be gzipped, within the size limit. */
export function ungzip(file: Uint8Array, maxBytes = MAX_FILE_BYTES): Uint8Array {
  if (file.length > maxBytes) throw tooLarge(formatBytes(maxBytes));
  let bytes = file;
  for (let layer = 0; layer < MAX_GZIP_LAYERS && isGzip(bytes); layer++)
    bytes = gunzip(bytes, maxBytes);
  if (isGzip(bytes)) throw notAProfile(`gzipped more than ${MAX_GZIP_LAYERS} times`);
  return bytes;
}

export function isGzip(bytes: Uint8Array): boolean {
  return bytes[0] === 0x1f && bytes[1] === 0x8b;
}

function gunzip(bytes: Uint8Array, maxBytes: number): Uint8Array {
  const chunks: Uint8Array[] = [];
  let size = 0;
  const inflater = new Inflate();
  inflater.onData = (chunk) => {
    size += chunk.length;
    if (size > maxBytes) throw tooLarge(`${formatBytes(maxBytes)} inflated`);
    chunks.push(chunk);
  };
  // `echo` adds a line end. Gzip's own last byte, the top of its size, is none within the limit.
  const end = bytes.findLastIndex((byte) => byte !== 0x0a && byte !== 0x0d) + 1;
  inflater.push(bytes.subarray(0, end), true);
  if (inflater.err || !inflater.ended) throw cutOff('its gzip stream does not end properly');
  return Buffer.concat(chunks, size);
}
