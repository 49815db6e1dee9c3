import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import type { Profile } from '../../core/node/profile.ts';
import { KIB } from '../../core/node/units.ts';
import { decodeProfile } from '../../core/profile/decode.ts';
import { type InternedProfile, spellOut } from '../../core/profile/interned.ts';
import { checkStacksInUse } from '../../core/profile/limits.ts';
import { isGzip } from '../../core/profile/unpack.ts';
import { ownTurn } from '../system/event-loop.ts';
import { runApart } from '../system/run-apart.ts';

/** Inflated. Below this, starting a process costs more than the decoding that it takes off the loop. */
const SMALL_PROFILE_BYTES = 512 * KIB;

const inflate = promisify(gunzip);

/** Decodes a profile without holding the event loop for long. `worker` is the entry for large ones. */
export async function decodeOffLoop(worker: URL, bytes: Uint8Array): Promise<Profile> {
  const small = await inflateIfSmall(bytes);
  await ownTurn();
  const profile = small
    ? decodeProfile(small, { forJudging: true })
    : spellOut(await runApart<InternedProfile>(worker, { kind: 'decode', bytes }));
  checkStacksInUse(profile);
  // Judging comes next, and a command should not wait for both.
  await ownTurn();
  return profile;
}

/** Null for a profile that is large, damaged or gzipped twice, which the worker reads or explains. */
async function inflateIfSmall(bytes: Uint8Array): Promise<Uint8Array | null> {
  if (bytes.length > SMALL_PROFILE_BYTES) return null;
  if (!isGzip(bytes)) return bytes;
  const limits = { maxOutputLength: SMALL_PROFILE_BYTES, chunkSize: SMALL_PROFILE_BYTES };
  const content = await inflate(bytes, limits).catch(() => null);
  return content && !isGzip(content) ? content : null;
}
