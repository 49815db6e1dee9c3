import { decodeGoText } from './go-text.ts';
import type { Profile } from '../model/profile.ts';
import { decodeProtobuf } from './protobuf.ts';
import { explainText } from './refusals.ts';
import { unpack } from './unpack.ts';

/** Reads a profile in any of Go's formats, by its content. Throws a `ProblemError` for the rest. */
export function decodeProfile(bytes: Uint8Array): Profile {
  return decodeUnpacked(unpack(bytes));
}

export function decodeUnpacked(content: string | Uint8Array): Profile {
  if (typeof content !== 'string') return decodeProtobuf(content);
  const profile = decodeGoText(content);
  if (!profile) throw explainText(content);
  return profile;
}

/**
 * For a profile that is to be judged. Its patterns for hidden frames are dropped: Go writes none,
 * and a regular expression from outside can take for ever to run.
 */
export function withoutPatterns(profile: Profile): Profile {
  return { ...profile, hiddenFrames: undefined };
}
