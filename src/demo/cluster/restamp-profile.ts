import { gzipSync } from 'node:zlib';

const LENGTH_DELIMITED = 2;
/** Field 9 of a pprof Profile, `time_nanos`, as a varint. */
const TIME_TAG = 9 << 3;

/** The profile, gzipped, as if taken at another time. Decoding it for that would take 80 ms. */
export function restampProfile(profile: Buffer, atMs: number): Buffer {
  let at = 0;
  const varint = (): number => {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = profile.readUInt8(at++);
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  };
  while (at < profile.length) {
    const tag = varint();
    const valueAt = at;
    const value = varint();
    if (tag === TIME_TAG) {
      const time = encodeVarint(BigInt(atMs) * 1_000_000n);
      const parts = [profile.subarray(0, valueAt), Buffer.from(time), profile.subarray(at)];
      return gzipSync(Buffer.concat(parts), { level: 1 });
    }
    if ((tag & 7) === LENGTH_DELIMITED) at += value;
  }
  return gzipSync(profile, { level: 1 });
}

function encodeVarint(value: bigint): number[] {
  return value < 128n
    ? [Number(value)]
    : [Number(value & 127n) | 128, ...encodeVarint(value >> 7n)];
}
