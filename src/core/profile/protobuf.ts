import { sumBy } from 'es-toolkit/math';
import { type Location, Profile as Message } from 'pprof-format';
import type { Profile, Sample } from '../node/profile.ts';
import { checkFraming } from './framing.ts';
import { MAX_NAME_LENGTH, Tally } from './limits.ts';
import { cutOff } from './refusals.ts';
import { identifierFor } from './sample-identity.ts';

type Integer = number | bigint;
type Strings = (index: Integer) => string;

export interface DecodeOptions {
  /**
   * Leaves out what only `top` needs. Samples' identities take half of the time. Go writes no
   * patterns for hidden frames, and a regular expression from outside can take for ever to run.
   */
  readonly forJudging?: boolean;
}

/** Reads pprof's `profile.proto`. The library takes any bytes, so every reference is checked here. */
export function decodeProtobuf(
  bytes: Uint8Array,
  { forJudging = false }: DecodeOptions = {},
): Profile {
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
    samples: samplesOf(message, string, !forJudging),
    period: Number(message.period),
    takenAtMs: takenAtMs > 0 && takenAtMs < 2 ** 63 / 1e6 ? takenAtMs : null,
    ...(drop && !forJudging && { hiddenFrames: { drop, keep: string(message.keepFrames) } }),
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

function samplesOf(message: Message, string: Strings, withIdentities: boolean): Sample[] {
  const namesBySite = callSitesOf(message, string);
  const namesAt = (id: Integer): readonly string[] =>
    present(namesBySite.get(id), 'a location that it refers to is missing');
  const identify = withIdentities ? identifierFor(message, string, namesAt) : null;
  const tally = new Tally();
  return message.sample.map((sample) => {
    if (sample.value.length !== message.sampleType.length) throw cutOff('a sample lacks values');
    const sites = sample.locationId.map(namesAt);
    // Before the stack is built, since each of its sites can have thousands of inlined calls.
    tally.add(
      'frames',
      sumBy(sites, ({ length }) => length),
    );
    const stack = sites.flat();
    tally.add(
      'characters of function names',
      sumBy(stack, ({ length }) => length),
    );
    return { stack, values: sample.value.map(signed), identity: identify?.(sample) };
  });
}

/** The functions at each location: more than one where calls were inlined. */
function callSitesOf(message: Message, string: Strings): Map<Integer, readonly string[]> {
  const nameById = new Map(message.function.map(({ id, name }) => [id, string(name)]));
  const fileByMapping = new Map(message.mapping.map(({ id, filename }) => [id, filename]));
  const files = new Set(fileByMapping.values());
  const unnamedByFile = new Map([...files].map((index) => [index, unnamedIn(string(index))]));
  const namesOf = ({ mappingId, line: lines }: Location): string[] => {
    const unnamed = unnamedByFile.get(fileByMapping.get(mappingId) ?? 0) ?? '<unknown>';
    const names = lines.map(
      ({ functionId }) =>
        present(nameById.get(functionId), 'a function that it refers to is missing') || unnamed,
    );
    return names.length > 0 ? names : [unnamed];
  };
  return new Map(message.location.map((location) => [location.id, namesOf(location)]));
}

/** What pprof calls a frame without a function name. */
function unnamedIn(file: string): string {
  return file ? `[${file.slice(file.lastIndexOf('/') + 1)}]` : '<unknown>';
}

/** Differences of profiles hold negative values, which arrive as unsigned 64-bit integers. */
function signed(value: Integer): number {
  return typeof value === 'number' ? value : Number(BigInt.asIntN(64, value));
}

function present<T>(value: T | undefined, otherwise: string): T {
  if (value === undefined) throw cutOff(otherwise);
  return value;
}
