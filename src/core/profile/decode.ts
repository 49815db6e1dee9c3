import { readGoText } from './go-text.ts';
import { readDumps } from './goroutine-dump.ts';
import type { Profile } from '../node/profile.ts';
import { type DecodeOptions, decodeProtobuf } from './protobuf.ts';
import { cutOff, explainText } from './refusals.ts';
import { unpack } from './unpack.ts';

/**
 * Reads one profile in any of Go's formats, by its content. Throws a `ProblemError` for the rest,
 * and for one that is cut off.
 */
export function decodeProfile(bytes: Uint8Array, options?: DecodeOptions): Profile {
  const content = unpack(bytes);
  if (typeof content !== 'string') return decodeProtobuf(content, options);
  const found = readGoText(content)[0] ?? readDumps(content)[0];
  if (!found) throw explainText(content);
  if (found.cut !== null) throw cutOff(found.cut);
  return found.profile;
}
