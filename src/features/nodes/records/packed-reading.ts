import * as z from 'zod';
import type { Reading } from '../../../core/node/reading.ts';

/** A reading without its field names, which would be most of its JSON. A sweep checks 50,000. */
export const StoredReading = z.custom<(number | null)[]>(
  (values) =>
    Array.isArray(values) &&
    typeof values[0] === 'number' &&
    typeof values[2] === 'number' &&
    values.every((value) => value === null || typeof value === 'number'),
  'expected a reading',
);

type PackedReading = readonly (number | null)[];

export function pack(reading: Reading): PackedReading {
  return [
    reading.atMs,
    reading.processStartMs,
    reading.rssBytes,
    reading.liveHeapBytes,
    reading.stackBytes,
    reading.goroutines,
    reading.openFds,
    reading.pods,
    reading.containers,
    reading.podSyncs,
    ...(reading.evictions === undefined
      ? []
      : [reading.evictions, reading.exitedContainers ?? null]),
    ...(reading.otherEvictions === undefined ? [] : [reading.otherEvictions]),
  ];
}

export function unpack(packed: PackedReading): Reading {
  const at = (index: number): number | null => packed[index] ?? null;
  return {
    atMs: at(0) ?? 0,
    processStartMs: at(1),
    rssBytes: at(2) ?? 0,
    liveHeapBytes: at(3),
    stackBytes: at(4),
    goroutines: at(5),
    openFds: at(6),
    pods: at(7),
    containers: at(8),
    podSyncs: at(9),
    evictions: packed[10] ?? undefined,
    exitedContainers: packed[11] ?? undefined,
    otherEvictions: packed[12] ?? undefined,
  };
}
