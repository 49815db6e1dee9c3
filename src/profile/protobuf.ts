import { type Location, Profile as Message, type Sample as SampleMessage } from 'pprof-format';
import type { Profile, Sample } from '../model/profile.ts';
import { checkFraming } from './framing.ts';
import { MAX_NAME_LENGTH, Tally } from './limits.ts';
import { cutOff } from './refusals.ts';

type Integer = number | bigint;
type Strings = (index: Integer) => string;
type Hash = (text: string) => number;

interface CallSite {
  readonly names: readonly string[];
  readonly hash: number;
}

/** Reads pprof's `profile.proto`. The library takes any bytes, so every reference is checked here. */
export function decodeProtobuf(bytes: Uint8Array): Profile {
  const message = parse(bytes);
  const strings = message.stringTable.strings.map((text) => text.slice(0, MAX_NAME_LENGTH));
  const string: Strings = (index) =>
    present(strings[Number(index)], 'a name that it refers to is missing');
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
  // Go lists the program's own mapping before those of its libraries.
  const path = string(message.mapping[0]?.filename ?? 0);
  const binary = path.split(/[/\\]/).at(-1);
  return {
    ...(binary && { binary }),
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

function samplesOf(message: Message, string: Strings): Sample[] {
  const hash = cachedHash();
  const sites = callSitesOf(message, string, hash);
  const tally = new Tally();
  return message.sample.map((sample) => {
    if (sample.value.length !== message.sampleType.length) throw cutOff('a sample lacks values');
    const stack: string[] = [];
    let identity = labelsHash(sample, (index) => hash(string(index)));
    for (const id of sample.locationId) {
      const site = present(sites.get(id), 'a location that it refers to is missing');
      tally.addFrames(site.names);
      for (const name of site.names) stack.push(name);
      identity = mix(identity, site.hash);
    }
    // The copy has none of the spare room that an array keeps after it has grown.
    return { stack: stack.slice(), values: sample.value.map(signed), identity };
  });
}

function callSitesOf(message: Message, string: Strings, hash: Hash): Map<Integer, CallSite> {
  const nameById = new Map(message.function.map(({ id, name }) => [id, string(name)]));
  const mappingById = new Map(message.mapping.map((mapping) => [mapping.id, mapping]));
  const files = new Set(message.mapping.map(({ filename }) => filename));
  const unnamedByFile = new Map([...files].map((index) => [index, unnamedIn(string(index))]));
  const siteOf = ({ mappingId, address, line: lines }: Location): CallSite => {
    const mapping = mappingById.get(mappingId);
    const binary = string(mapping?.buildId ?? 0) || string(mapping?.filename ?? 0);
    const unnamed = unnamedByFile.get(mapping?.filename ?? 0) ?? '<unknown>';
    const names = lines.map(
      ({ functionId }) =>
        present(nameById.get(functionId), 'a function that it refers to is missing') || unnamed,
    );
    // The same binary loads at another address in each process.
    const offset = BigInt(address) - BigInt(mapping?.memoryStart ?? 0);
    return {
      names: names.length > 0 ? names : [unnamed],
      hash: hashOf([hash(binary), offset, names.map(hash), lines.map(({ line }) => line)].join()),
    };
  };
  return new Map(message.location.map((location) => [location.id, siteOf(location)]));
}

/** What pprof calls a frame without a function name. */
function unnamedIn(file: string): string {
  return file ? `[${file.slice(file.lastIndexOf('/') + 1)}]` : '<unknown>';
}

function labelsHash({ label: labels }: SampleMessage, hashAt: (index: Integer) => number): number {
  const texts = labels.map(({ key, str, num }) => `${hashAt(key)}=${hashAt(str)}:${num}`);
  return hashOf(texts.sort().join());
}

/** A polynomial hash of 45 bits, at which the arithmetic stays exact in a double. */
function mix(hash: number, value: number): number {
  return (hash * 251 + value + 1) % 35_184_372_088_777;
}

/** One long name can be referred to by every record. */
function cachedHash(): Hash {
  const hashByText = new Map<string, number>();
  return (text) => {
    const hash = hashByText.get(text) ?? hashOf(text);
    hashByText.set(text, hash);
    return hash;
  };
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
