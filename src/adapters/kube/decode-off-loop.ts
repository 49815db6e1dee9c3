import type { Profile } from '../../model/profile.ts';
import { KIB } from '../../model/units.ts';
import { decodeProfile } from '../../profile/decode.ts';
import { runInThread } from '../system/thread.ts';

/** Below this, starting a thread costs more than the decoding that it would take off the loop. */
const SMALL_PROFILE_BYTES = 256 * KIB;

/** Decodes a profile without holding the event loop for long. `worker` is the thread's entry. */
export async function decodeOffLoop(worker: URL, bytes: Uint8Array): Promise<Profile> {
  if (bytes.length < SMALL_PROFILE_BYTES) return decodeProfile(bytes);
  return runInThread(worker, { kind: 'decode', bytes });
}
