import { formatBytes } from '../model/units.ts';
import { MAX_PROTOBUF_BYTES, Tally } from './limits.ts';
import { cutOff, notAProfile, tooLarge } from './refusals.ts';

// Field numbers of `profile.proto`.
const PROFILE = { sample: 2, location: 4, comment: 13 };
const SAMPLE = { locationId: 1, value: 2 };
const LOCATION = { line: 4 };

const MAX_VARINT_BYTES = 10;

type Visit = (field: number, content: Uint8Array) => void;

/**
 * Checks that a protobuf's fields end exactly where it does, and counts them. It runs before the
 * library, which builds an object for every record however many there are.
 */
export function checkFraming(bytes: Uint8Array): void {
  const tally = new Tally();
  const inSample: Visit = (field, content) => {
    if (field === SAMPLE.locationId) tally.add('frames', countNumbers(content));
    else if (field === SAMPLE.value) tally.add('values', countNumbers(content));
    else tally.add('records');
  };
  const inLocation: Visit = (field) => {
    if (field === LOCATION.line) tally.add('records');
  };
  const inProfile: Visit = (field, content) => {
    // Not at the start, so that a large file of another kind is told that it is no profile.
    if (bytes.length > MAX_PROTOBUF_BYTES) throw tooLarge(formatBytes(MAX_PROTOBUF_BYTES));
    tally.add('records', field === PROFILE.comment ? countNumbers(content) : 1);
    if (field === PROFILE.location) walk(content, inLocation, damaged);
    if (field !== PROFILE.sample) return;
    tally.add('sample records');
    walk(content, inSample, damaged);
  };
  walk(bytes, inProfile, (fieldsRead) =>
    fieldsRead < 3
      ? notAProfile('binary data that is not a pprof profile; if it is an archive, unpack it')
      : damaged(),
  );
}

function damaged(): Error {
  return cutOff('one of its records cannot be read');
}

function walk(bytes: Uint8Array, visit: Visit, badTag: (fieldsRead: number) => Error): void {
  let at = 0;
  const varint = (): number => {
    let value = 0;
    for (let scale = 1; scale < 128 ** MAX_VARINT_BYTES; scale *= 128) {
      const byte = bytes[at++];
      if (byte === undefined) throw cutOff('it ends in the middle of a record');
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) break;
    }
    return value;
  };
  for (let fieldsRead = 0; at < bytes.length; fieldsRead++) {
    const tag = varint();
    const wireType = tag % 8;
    if (tag < 8 || tag >= 256 || (wireType !== 0 && wireType !== 2)) throw badTag(fieldsRead);
    const numberAt = at;
    const length = varint();
    const from = wireType === 2 ? at : numberAt;
    if (wireType === 2) at += length;
    if (at > bytes.length) throw cutOff('it ends in the middle of a record');
    visit(tag >> 3, bytes.subarray(from, at));
  }
}

/** Every number ends with the only one of its bytes that is below 128. */
function countNumbers(packed: Uint8Array): number {
  let count = 0;
  let length = 0;
  for (const byte of packed) {
    if (++length > MAX_VARINT_BYTES) throw damaged();
    if (byte >= 0x80) continue;
    count++;
    length = 0;
  }
  return count;
}
