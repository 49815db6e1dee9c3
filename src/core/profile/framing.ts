import { formatBytes } from '../node/units.ts';
import { MAX_PROTOBUF_BYTES, Tally } from './limits.ts';
import { cutOff, notAProfile, tooLarge } from './refusals.ts';

// Field numbers of `profile.proto`.
const PROFILE = { sample: 2, location: 4, comment: 13 };
const SAMPLE = { locationId: 1, value: 2 };
const LOCATION = { line: 4 };

const MAX_VARINT_BYTES = 10;

/** Offsets into the profile, since a view of each field would cost more than the whole walk. */
interface Span {
  readonly from: number;
  readonly to: number;
}

type Visit = (field: number, content: Span) => void;

/**
 * Checks that a protobuf's fields end exactly where it does, and counts them. It runs before the
 * library, which builds an object for every record however many there are.
 */
export function checkFraming(bytes: Uint8Array): void {
  const tally = new Tally();
  const inSample: Visit = (field, content) => {
    if (field === SAMPLE.locationId) tally.add('frames', countNumbers(bytes, content));
    else if (field === SAMPLE.value) tally.add('values', countNumbers(bytes, content));
    else tally.add('records');
  };
  const inLocation: Visit = (field) => {
    if (field === LOCATION.line) tally.add('records');
  };
  const inProfile: Visit = (field, content) => {
    // Not at the start, so that a large file of another kind is told that it is no profile.
    if (bytes.length > MAX_PROTOBUF_BYTES) throw tooLarge(formatBytes(MAX_PROTOBUF_BYTES));
    tally.add('records', field === PROFILE.comment ? countNumbers(bytes, content) : 1);
    if (field === PROFILE.location) walk(bytes, content, inLocation, damaged);
    if (field !== PROFILE.sample) return;
    tally.add('sample records');
    walk(bytes, content, inSample, damaged);
  };
  walk(bytes, { from: 0, to: bytes.length }, inProfile, (fieldsRead) =>
    fieldsRead < 3
      ? notAProfile('binary data that is not a pprof profile; if it is an archive, unpack it')
      : damaged(),
  );
}

function damaged(): Error {
  return cutOff('one of its records cannot be read');
}

function walk(
  bytes: Uint8Array,
  { from: start, to: end }: Span,
  visit: Visit,
  badTag: (fieldsRead: number) => Error,
): void {
  let at = start;
  const varint = (): number => {
    let value = 0;
    for (let scale = 1; scale < 128 ** MAX_VARINT_BYTES; scale *= 128) {
      const byte = at < end ? bytes[at++] : undefined;
      if (byte === undefined) throw cutOff('it ends in the middle of a record');
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) break;
    }
    return value;
  };
  for (let fieldsRead = 0; at < end; fieldsRead++) {
    const tag = varint();
    const wireType = tag % 8;
    if (tag < 8 || tag >= 256 || (wireType !== 0 && wireType !== 2)) throw badTag(fieldsRead);
    const numberAt = at;
    const length = varint();
    const from = wireType === 2 ? at : numberAt;
    if (wireType === 2) at += length;
    if (at > end) throw cutOff('it ends in the middle of a record');
    visit(tag >> 3, { from, to: at });
  }
}

/** Every number ends with the only one of its bytes that is below 128. */
function countNumbers(bytes: Uint8Array, { from, to }: Span): number {
  let count = 0;
  let length = 0;
  for (let at = from; at < to; at++) {
    if (++length > MAX_VARINT_BYTES) throw damaged();
    if ((bytes[at] ?? 0) >= 0x80) continue;
    count++;
    length = 0;
  }
  return count;
}
