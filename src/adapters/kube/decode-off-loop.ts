import { setImmediate as yieldTurn } from 'node:timers/promises';
import { hasCode } from '../../model/problem.ts';
import type { Profile } from '../../model/profile.ts';
import { KIB } from '../../model/units.ts';
import { decodeProfile, withoutPatterns } from '../../profile/decode.ts';
import { type InternedProfile, spellOut } from '../../profile/interned.ts';
import { checkStacksInUse } from '../../profile/limits.ts';
import { ungzip } from '../../profile/unpack.ts';
import { runInThread } from '../system/thread.ts';

/** Inflated. Below this, starting a thread costs more than the decoding that it takes off the loop. */
const SMALL_PROFILE_BYTES = 512 * KIB;

/** Decodes a profile without holding the event loop for long. `worker` is the thread's entry. */
export async function decodeOffLoop(worker: URL, bytes: Uint8Array): Promise<Profile> {
  const small = inflateIfSmall(bytes);
  await yieldTurn();
  const profile = small
    ? decodeProfile(small, { withIdentities: false })
    : spellOut(await runInThread<InternedProfile>(worker, { kind: 'decode', bytes }));
  checkStacksInUse(profile);
  // Judging comes next, and a command should not wait for both.
  await yieldTurn();
  return withoutPatterns(profile);
}

function inflateIfSmall(bytes: Uint8Array): Uint8Array | null {
  try {
    return ungzip(bytes, SMALL_PROFILE_BYTES);
  } catch (error) {
    if (hasCode(error, 'file-too-large')) return null;
    throw error;
  }
}
