import { Inflate } from 'pako';
import { decodeText } from '../model/text.ts';
import { MIB, formatBytes } from '../model/units.ts';
import { cutOff, emptyFile, mangled, tooLarge } from './refusals.ts';

/** A busy kubelet's heap profile inflates to 0.3 MiB, or 3 MiB as text. */
export const MAX_FILE_BYTES = 64 * MIB;

/** A profile is gzipped already, and people gzip it again. */
const MAX_GZIP_LAYERS = 3;

/** Takes off what saving a file adds: gzip, a byte order mark, UTF-16 and CRLF. */
export function unpack(file: Uint8Array): string | Uint8Array {
  const bytes = ungzip(file);
  const head = decodeText(bytes.subarray(0, 512));
  // Gzip's first byte survives any re-encoding, and its second survives none.
  if (head.startsWith('\x1f') && head.slice(0, 5).includes('\b') && !isGzip(bytes)) throw mangled();
  if (isBinary(head)) {
    if (bytes[0] === 0xef || bytes[0] === 0xff) throw mangled();
    return bytes;
  }
  const text = decodeText(bytes).replaceAll(/\r\r?\n?/g, '\n');
  if (text.trim() === '') throw emptyFile();
  return text;
}

/** The content of a file that may be gzipped, within the size limit. */
export function ungzip(file: Uint8Array): Uint8Array {
  if (file.length > MAX_FILE_BYTES) throw tooLarge(formatBytes(MAX_FILE_BYTES));
  let bytes = file;
  for (let layer = 0; layer < MAX_GZIP_LAYERS && isGzip(bytes); layer++) bytes = gunzip(bytes);
  return bytes;
}

function isGzip(bytes: Uint8Array): boolean {
  return bytes[0] === 0x1f && bytes[1] === 0x8b;
}

function isBinary(head: string): boolean {
  // oxlint-disable-next-line no-control-regex -- control characters are what tells binary from text
  return /[\0-\x08\x0e-\x19\x1c-\x1f]/.test(head);
}

function gunzip(bytes: Uint8Array): Uint8Array {
  const chunks: Uint8Array[] = [];
  let size = 0;
  const inflater = new Inflate();
  inflater.onData = (chunk) => {
    size += chunk.length;
    if (size > MAX_FILE_BYTES) throw tooLarge(`${formatBytes(MAX_FILE_BYTES)} inflated`);
    chunks.push(chunk);
  };
  // `echo` adds a line end. Gzip's own last byte, the top of its size, is none within the limit.
  const end = bytes.findLastIndex((byte) => byte !== 0x0a && byte !== 0x0d) + 1;
  inflater.push(bytes.subarray(0, end), true);
  if (inflater.err || !inflater.ended) throw cutOff('its gzip stream does not end properly');
  return Buffer.concat(chunks, size);
}
