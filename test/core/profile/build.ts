import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { Profile as Message, StringTable } from 'pprof-format';
import { problemOf } from '../../../src/core/node/problem.ts';
import type { Profile } from '../../../src/core/node/profile.ts';

export const recording = (path: string) =>
  fileURLToPath(new URL(`../../../recordings/${path}`, import.meta.url));
export const recorded = (path: string) => readFileSync(recording(path));
export const LAST_LEAKING = 'context-leak/20261225T095319Z';

export function profileOf(
  types: string[],
  samples: [stack: string[], ...values: number[]][],
): Profile {
  return {
    sampleTypes: types.map((name) => ({ name, unit: name.endsWith('_space') ? 'bytes' : 'count' })),
    defaultSampleIndex: types.length - 1,
    samples: samples.map(([stack, ...values]) => ({ stack, values })),
    period: 512 * 1024,
    takenAtMs: null,
  };
}

/** As protobuf, with every two frames sharing a location, as an inlined call does. */
export function encode({ sampleTypes, samples, period, takenAtMs, binary }: Profile) {
  const stringTable = new StringTable();
  const names = [...new Set(samples.flatMap(({ stack }) => stack))];
  const location: { id: number; line: { functionId: number }[] }[] = [];
  const locate = (frames: readonly string[]) =>
    location.push({
      id: location.length + 1,
      line: frames.map((name) => ({ functionId: names.indexOf(name) + 1 })),
    });
  const sample = samples.map(({ stack, values }) => ({
    locationId: stack.flatMap((_, at) => (at % 2 === 0 ? locate(stack.slice(at, at + 2)) : [])),
    value: [...values],
  }));
  return new Message({
    sampleType: sampleTypes.map(({ name, unit }) => ({
      type: stringTable.dedup(name),
      unit: stringTable.dedup(unit),
    })),
    function: names.map((name, at) => ({ id: at + 1, name: stringTable.dedup(name) })),
    sample,
    location,
    mapping: binary ? [{ id: 1, filename: stringTable.dedup(binary) }] : [],
    timeNanos: BigInt(takenAtMs ?? 0) * 1_000_000n,
    stringTable,
    period,
  }).encode();
}

export function problemFrom(work: () => unknown) {
  try {
    work();
  } catch (error) {
    return problemOf(error);
  }
  return null;
}
