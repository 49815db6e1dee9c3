import { buffer } from 'node:stream/consumers';
import { hasCode, messageOf, ProblemError } from '../../../core/node/problem.ts';
import { formatBytes, formatCount } from '../../../core/node/units.ts';
import { MAX_FILE_BYTES } from '../../../core/profile/limits.ts';
import { cutOff, notAProfile, tooLarge } from '../../../core/profile/refusals.ts';
import { ungzip } from '../../../core/profile/unpack.ts';
import type { NamedBytes } from '../../../platform/files/write-report.ts';

/** A day of snapshots, five minutes apart, has about 2,000. */
export const MAX_ENTRIES = 5000;

/** `bytes` have had their gzip taken off. */
export function isArchive(bytes: Uint8Array): boolean {
  return isZip(bytes) || Buffer.from(bytes.subarray(257, 262)).toString() === 'ustar';
}

function isZip(bytes: Uint8Array): boolean {
  return ['504b0304', '504b0506'].includes(Buffer.from(bytes.subarray(0, 4)).toString('hex'));
}

/**
 * The regular files of a tar or zip archive, inflated. Nothing is written to disk, so their names are
 * only labels, and links are not followed. The limit of one file holds for all of them together.
 */
export async function readArchive(bytes: Uint8Array): Promise<NamedBytes[]> {
  const archive = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const files: NamedBytes[] = [];
  let room = MAX_FILE_BYTES;
  try {
    for await (const entry of isZip(bytes) ? zipEntries(archive) : tarEntries(archive)) {
      const inflated = inflate(entry.bytes, room);
      room -= inflated.length;
      files.push({ name: entry.name, bytes: inflated });
    }
  } catch (error) {
    throw error instanceof ProblemError
      ? error
      : cutOff(`the archive does not open (${messageOf(error)})`);
  }
  return files;
}

function inflate(bytes: Uint8Array, room: number): Uint8Array {
  try {
    return ungzip(bytes, room);
  } catch (error) {
    if (hasCode(error, 'file-too-large')) throw tooMuch();
    // One damaged file spoils no other, and is named when it is read.
    return bytes;
  }
}

async function* tarEntries(archive: Buffer): AsyncGenerator<NamedBytes> {
  const tar = (await import('tar-stream')).default.extract();
  tar.end(archive);
  let count = 0;
  for await (const entry of tar) {
    if (++count > MAX_ENTRIES) throw tooMany();
    const bytes = await buffer(entry as AsyncIterable<Uint8Array>);
    if (entry.header.type === 'file') yield { name: entry.header.name, bytes };
  }
}

async function* zipEntries(archive: Buffer): AsyncGenerator<NamedBytes> {
  const zip = await (await import('yauzl')).default.fromBufferPromise(archive);
  if (zip.entryCount > MAX_ENTRIES) throw tooMany();
  let size = 0;
  for await (const entry of zip.eachEntry()) {
    // The library stops at the size that an entry states.
    size += entry.uncompressedSize;
    if (size > MAX_FILE_BYTES) throw tooMuch();
    if (entry.isEncrypted()) throw notAProfile('an archive with a password', 'Unpack it first.');
    if (entry.fileName.endsWith('/')) continue;
    yield { name: entry.fileName, bytes: await buffer(await zip.openReadStreamPromise(entry)) };
  }
}

function tooMany(): ProblemError {
  return tooLarge(`${formatCount(MAX_ENTRIES)} entries in an archive`);
}

function tooMuch(): ProblemError {
  return tooLarge(`${formatBytes(MAX_FILE_BYTES)} for an archive's files, inflated`);
}
