import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import type { CoreV1Event, V1Node, V1Pod } from '@kubernetes/client-node';
import { parseMetrics } from '../../core/node/kubelet-metrics.ts';
import { type NodeMemory, toNodeMemory } from '../../core/node/node-memory.ts';
import type { Reading } from '../../core/node/reading.ts';
import { PACKAGE_ROOT } from '../../platform/system/package-root.ts';

export type RecordingName =
  | 'context-leak'
  | 'context-leak-restarted'
  | 'healthy-busy'
  | 'healthy-filling'
  | 'healthy-sampled-context'
  | 'held-log-streams'
  | 'runtime-exec-leak'
  | `evictions/${string}`;

/** One whole snapshot of a real kubelet, and the readings that led up to it. */
export interface Recording {
  readonly reading: Reading;
  readonly earlier: readonly Reading[];
  /** The node's memory at those times, where the series has it. */
  readonly earlierMemory: readonly { readonly atMs: number; readonly memory: NodeMemory }[];
  readonly metrics: string;
  /** Inflated. */
  readonly heap: Buffer;
  readonly goroutine: Buffer;
  readonly summary: Summary;
  readonly node: V1Node;
  /** Only the series of evictions have it. */
  readonly wholeNode: WholeNode | null;
}

/** What the API server and the kubelet said of a node and its pods. */
export interface WholeNode {
  readonly node: V1Node;
  readonly summary: Summary;
  readonly pods: V1Pod[];
  readonly kubeletPods: V1Pod[];
  readonly events: CoreV1Event[];
  readonly config: object;
  /** Only the memory of the root cgroup. */
  readonly cadvisor: string;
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

const RECORDINGS = new URL('recordings/', PACKAGE_ROOT);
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
  const times = readdirSync(new URL(name, RECORDINGS))
    .filter((time) => /^\d/.test(time))
    .toSorted();
  const whole = times.filter((time) => has(`${name}/${time}/node.json`));
  const chosen = whole.at(snapshot);
  if (!chosen) throw new Error(`${name} has ${whole.length} whole snapshots, not ${snapshot + 1}`);
  const before = times.filter((time) => time < chosen);
  // What hardly changes, such as a healthy kubelet's profiles, is not saved with every snapshot.
  const file = (base: string): Buffer =>
    read([...before, chosen].map((time) => `${name}/${time}/${base}`).findLast(has) ?? base);
  const json = <T>(base: string): T => JSON.parse(file(base).toString()) as T;
  const items = <T>(base: string): T[] => json<{ items: T[] | null }>(base).items ?? [];
  const [summary, node] = [json<Summary>('summary.json'), json<V1Node>('node.json')];
  return {
    reading: readingAt(name, chosen),
    earlier: before.map((time) => readingAt(name, time)),
    earlierMemory: before.flatMap((time) => memoryAt(name, time)),
    metrics: file('metrics.txt').toString(),
    heap: file('heap.pb'),
    goroutine: file('goroutine.pb'),
    summary,
    node,
    wholeNode: has(`${name}/${chosen}/events.json`)
      ? {
          node,
          summary,
          pods: items('pods.json'),
          kubeletPods: items('kubelet-pods.json'),
          events: items('events.json'),
          cadvisor: file('cadvisor.txt').toString(),
          config: json<{ kubeletconfig: object }>('configz.json').kubeletconfig,
        }
      : null,
  };
}

function msOf(time: string): number {
  return Date.parse(time.replace(/^(....)(..)(..)T(..)(..)/, '$1-$2-$3T$4:$5:'));
}

function memoryAt(name: RecordingName, time: string): Recording['earlierMemory'] {
  const path = `${name}/${time}/summary.json`;
  const memory = has(path) && toNodeMemory(JSON.parse(read(path).toString()));
  return memory ? [{ atMs: msOf(time), memory }] : [];
}

function readingAt(name: RecordingName, time: string): Reading {
  const atMs = msOf(time);
  const metrics = parseMetrics(read(`${name}/${time}/metrics.txt`), atMs);
  if (!metrics) throw new Error(`The recording ${name}/${time} has no metrics`);
  return metrics.reading;
}

function has(path: string): boolean {
  return [path, `${path}.gz`].some((each) => existsSync(new URL(each, RECORDINGS)));
}

function read(path: string): Buffer {
  const plain = new URL(path, RECORDINGS);
  if (existsSync(plain)) return readFileSync(plain);
  return gunzipSync(readFileSync(new URL(`${path}.gz`, RECORDINGS)));
}
