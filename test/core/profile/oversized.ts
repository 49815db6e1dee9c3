import { gzipSync } from 'node:zlib';
import { Profile as Message, StringTable } from 'pprof-format';

const varint = (value: number): number[] =>
  value < 128 ? [value] : [(value % 128) + 128, ...varint(Math.floor(value / 128))];
const field = (number: number, content: Uint8Array) =>
  Buffer.concat([Buffer.from([number * 8 + 2, ...varint(content.length)]), content]);
const repeated = (bytes: Uint8Array, times: number) => Buffer.alloc(bytes.length * times, bytes);

/** A valid heap profile that repeats one sample, so that it gzips to next to nothing. */
export function repetitiveHeap({
  samples = 1,
  depth = 1,
  labels = 0,
  bytes = 1,
  name = 'main.f',
  drop = '',
}) {
  const stringTable = new StringTable();
  const head = new Message({
    sampleType: [{ type: stringTable.dedup('inuse_space'), unit: stringTable.dedup('bytes') }],
    function: [{ id: 1, name: stringTable.dedup(name) }],
    location: [{ id: 1, line: [{ functionId: 1 }] }],
    dropFrames: stringTable.dedup(drop),
    stringTable,
  }).encode();
  const sample = Buffer.concat([
    field(1, Buffer.alloc(depth, 1)),
    field(2, Buffer.of(bytes)),
    repeated(field(3, Buffer.of()), labels),
  ]);
  return gzipSync(Buffer.concat([head, repeated(field(2, sample), samples)]));
}
