import { type Location, Profile as Message, type Sample as SampleMessage } from 'pprof-format';
import { formatCount } from '../model/units.ts';
import type { Profile, Sample } from '../model/profile.ts';
import { cutOff, notAProfile, tooLarge } from './refusals.ts';

/** A kubelet's heap has some 20,000 records and 50,000 frames. Decoding costs memory for each. */
const MAX_RECORDS = 2_000_000;
const MAX_FRAMES = 20_000_000;

type Integer = number | bigint;
type Strings = (index: Integer) => string;

interface CallSite {
  readonly names: readonly string[];
  readonly hash: number;
}

/** Reads pprof's `profile.proto`. The library takes any bytes, so every reference is checked here. */
export function decodeProtobuf(bytes: Uint8Array): Profile {
  const message = parse(bytes);
  const string: Strings = (index) =>
    present(message.stringTable.strings[Number(index)], 'a name that it refers to is missing');
  const sampleTypes = message.sampleType.map(({ type, unit }) => ({
    name: string(type),
    unit: string(unit),
  }));
  if (sampleTypes.length === 0) throw cutOff('it has no sample types');

  // Go writes its strings last, and the last of them name files that nothing else here reads.
  for (const { filename } of [...message.function, ...message.mapping]) string(filename);

  const preferred = sampleTypes.findIndex(({ name }) => name === string(message.defaultSampleType));
  const drop = string(message.dropFrames);
  const takenAtMs = Math.floor(Number(message.timeNanos) / 1e6);
  return {
    sampleTypes,
    defaultSampleIndex: preferred === -1 ? sampleTypes.length - 1 : preferred,
    samples: samplesOf(message, string),
    period: Number(message.period),
    takenAtMs: takenAtMs > 0 && takenAtMs < 2 ** 63 / 1e6 ? takenAtMs : null,
    ...(drop && { hiddenFrames: { drop, keep: string(message.keepFrames) } }),
  };
}

function parse(bytes: Uint8Array): Message {
  checkFraming(bytes);
  try {
    return Message.decode(bytes);
  } catch {
    throw cutOff('one of its records cannot be read');
  }
}

/** Walks the top-level fields, which must end exactly where the file does. */
function checkFraming(bytes: Uint8Array): void {
  let at = 0;
  const varint = (): number => {
    let value = 0;
    for (let scale = 1; scale < 2 ** 70; scale *= 128) {
      const byte = present(bytes[at++], 'it ends in the middle of a record');
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) break;
    }
    return value;
  };
  for (let records = 0; at < bytes.length; records++) {
    if (records > MAX_RECORDS) throw tooLarge(`${formatCount(MAX_RECORDS)} records`);
    const tag = varint();
    const wireType = tag % 8;
    if (tag < 8 || tag >= 256 || (wireType !== 0 && wireType !== 2)) {
      throw records < 3
        ? notAProfile('binary data that is not a pprof profile; if it is an archive, unpack it')
        : cutOff('one of its records cannot be read');
    }
    const length = varint();
    if (wireType === 2) at += length;
  }
  if (at > bytes.length) throw cutOff('it ends in the middle of a record');
}

function samplesOf(message: Message, string: Strings): Sample[] {
  const sites = callSitesOf(message, string);
  let frames = 0;
  return message.sample.map((sample) => {
    if (sample.value.length !== message.sampleType.length) throw cutOff('a sample lacks values');
    const stack: string[] = [];
    let identity = labelsHash(sample, string);
    for (const id of sample.locationId) {
      const site = present(sites.get(id), 'a location that it refers to is missing');
      frames += site.names.length;
      if (frames > MAX_FRAMES) throw tooLarge(`${formatCount(MAX_FRAMES)} frames`);
      for (const name of site.names) stack.push(name);
      identity = mix(identity, site.hash);
    }
    return { stack, values: sample.value.map(signed), identity };
  });
}

function callSitesOf(message: Message, string: Strings): Map<Integer, CallSite> {
  const nameById = new Map(message.function.map(({ id, name }) => [id, string(name)]));
  const mappingById = new Map(message.mapping.map((mapping) => [mapping.id, mapping]));
  const siteOf = ({ mappingId, address, line: lines }: Location): CallSite => {
    const mapping = mappingById.get(mappingId);
    const file = string(mapping?.filename ?? 0);
    const binary = string(mapping?.buildId ?? 0) || file;
    const unnamed = file ? `[${file.slice(file.lastIndexOf('/') + 1)}]` : '<unknown>';
    const names = lines.map(
      ({ functionId }) =>
        present(nameById.get(functionId), 'a function that it refers to is missing') || unnamed,
    );
    // The same binary loads at another address in each process.
    const offset = BigInt(address) - BigInt(mapping?.memoryStart ?? 0);
    return {
      names: names.length > 0 ? names : [unnamed],
      hash: hashOf([binary, offset, names, lines.map(({ line }) => line)].join()),
    };
  };
  return new Map(message.location.map((location) => [location.id, siteOf(location)]));
}

function labelsHash({ label: labels }: SampleMessage, string: Strings): number {
  const texts = labels.map(({ key, str, num }) => `${string(key)}=${string(str)}${num}`);
  return hashOf(texts.sort().join());
}

/** A polynomial hash of 45 bits, at which the arithmetic stays exact in a double. */
function mix(hash: number, value: number): number {
  return (hash * 251 + value + 1) % 35_184_372_088_777;
}

function hashOf(text: string): number {
  let hash = 0;
  for (let at = 0; at < text.length; at++) hash = mix(hash, text.charCodeAt(at));
  // Squaring keeps the hashes of neighbouring lines from cancelling out when they are mixed again.
  return Number(BigInt(hash) ** 2n % 35_184_372_088_777n);
}

/** Differences of profiles hold negative values, which arrive as unsigned 64-bit integers. */
function signed(value: Integer): number {
  return typeof value === 'number' ? value : Number(BigInt.asIntN(64, value));
}

function present<T>(value: T | undefined, otherwise: string): T {
  if (value === undefined) throw cutOff(otherwise);
  return value;
}
