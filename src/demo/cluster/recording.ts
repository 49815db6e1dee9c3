import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import type { V1Node } from '@kubernetes/client-node';
import { parseMetrics } from '../../core/node/kubelet-metrics.ts';
import { type Cgroup, toNodeMemory } from '../../core/node/node-memory.ts';
import type { Reading } from '../../core/node/reading.ts';

export type RecordingName =
  | 'context-leak'
  | 'context-leak-restarted'
  | 'healthy-busy'
  | 'healthy-filling'
  | 'healthy-sampled-context'
  | 'held-log-streams'
  | 'runtime-exec-leak';

/** One whole snapshot of a real kubelet, and the readings that led up to it. */
export interface Recording {
  readonly reading: Reading;
  readonly earlier: readonly Reading[];
  /** The runtime's memory at those times, if the series has it. */
  readonly earlierRuntime: readonly { readonly atMs: number; readonly runtime: Cgroup }[];
  readonly metrics: string;
  /** Inflated. */
  readonly heap: Buffer;
  readonly goroutine: Buffer;
  readonly summary: Summary;
  readonly node: V1Node;
}

interface Memory {
  readonly availableBytes?: number;
  readonly workingSetBytes?: number;
  readonly rssBytes?: number;
}

export interface Summary {
  readonly node: {
    readonly memory: Memory;
    readonly systemContainers?: readonly { readonly name: string; readonly memory?: Memory }[];
  };
  readonly pods: readonly {
    readonly podRef: { readonly name: string; readonly namespace: string; readonly uid: string };
    readonly memory?: Memory;
  }[];
}

const RECORDINGS = new URL('../../../recordings/', import.meta.url);
const loaded = new Map<string, Recording>();

/** `snapshot` indexes the series' whole snapshots, as `Array.at` does. */
export function loadRecording(name: RecordingName, snapshot = -1): Recording {
  const key = `${name}/${snapshot}`;
  const recording = loaded.get(key) ?? readRecording(name, snapshot);
  loaded.set(key, recording);
  return recording;
}

export function loadConfigz(): { kubeletconfig: object } {
  return JSON.parse(read('formats/configz.json').toString()) as { kubeletconfig: object };
}

function readRecording(name: RecordingName, snapshot: number): Recording {
  const times = readdirSync(new URL(name, RECORDINGS)).toSorted();
  const whole = times.filter((time) =>
    existsSync(new URL(`${name}/${time}/node.json`, RECORDINGS)),
  );
  const chosen = whole.at(snapshot);
  if (!chosen) throw new Error(`${name} has ${whole.length} whole snapshots, not ${snapshot + 1}`);
  const file = (base: string): Buffer => read(`${name}/${chosen}/${base}`);
  const before = times.filter((time) => time < chosen);
  return {
    reading: readingAt(name, chosen),
    earlier: before.map((time) => readingAt(name, time)),
    earlierRuntime: before.flatMap((time) => runtimeAt(name, time)),
    metrics: file('metrics.txt').toString(),
    heap: file('heap.pb'),
    goroutine: file('goroutine.pb'),
    summary: JSON.parse(file('summary.json').toString()) as Summary,
    node: JSON.parse(file('node.json').toString()) as V1Node,
  };
}

function msOf(time: string): number {
  return Date.parse(time.replace(/^(....)(..)(..)T(..)(..)/, '$1-$2-$3T$4:$5:'));
}

function runtimeAt(name: RecordingName, time: string): Recording['earlierRuntime'] {
  const path = `${name}/${time}/summary.json`;
  if (!existsSync(new URL(`${path}.gz`, RECORDINGS))) return [];
  const groups = toNodeMemory(JSON.parse(read(path).toString()))?.system ?? [];
  return groups
    .filter((group) => group.name === 'runtime')
    .map((runtime) => ({ atMs: msOf(time), runtime }));
}

function readingAt(name: RecordingName, time: string): Reading {
  const atMs = msOf(time);
  const metrics = parseMetrics(read(`${name}/${time}/metrics.txt`), atMs);
  if (!metrics) throw new Error(`The recording ${name}/${time} has no metrics`);
  return metrics.reading;
}

function read(path: string): Buffer {
  const plain = new URL(path, RECORDINGS);
  if (existsSync(plain)) return readFileSync(plain);
  return gunzipSync(readFileSync(new URL(`${path}.gz`, RECORDINGS)));
}
