import type { FunctionTable, TableUnit } from '../node/function-table.ts';
import { platformOf, platformOfVersion } from '../node/platform.ts';
import type { Observation } from '../node/reading.ts';
import type { Snapshot } from '../node/snapshot.ts';
import type { ComponentSpec } from './components/spec.ts';
import { currentRun } from './history.ts';
import { loadOf } from './signals.ts';
import { type Holdings, amountOf, holdingsOf } from './sites.ts';

/** The process under examination: its snapshot, and what every test derives from it. */
export interface Subject {
  readonly spec: ComponentSpec;
  readonly snapshot: Snapshot;
  readonly heap: Holdings | null;
  readonly goroutine: Holdings | null;
  readonly now: Observation;
  /** This process's readings, oldest first, ending with `now`. */
  readonly run: readonly Observation[];
  /** Those of the processes before it too. */
  readonly history: readonly Observation[];
  readonly load: number | null;
  readonly uptimeMs: number | null;
  /** The distribution whose one process holds this component along with others. */
  readonly sharedWith: string | null;
}

export function subjectOf(
  spec: ComponentSpec,
  snapshot: Snapshot,
  history: readonly Observation[] = [],
): Subject {
  const heap = snapshot.heap && holdingsOf(spec, snapshot.heap, 'heap');
  const goroutine = snapshot.goroutines && holdingsOf(spec, snapshot.goroutines, 'goroutine');
  const now = snapshot.reading ?? observeProfiles(spec, snapshot, heap, goroutine);
  const platform = snapshot.node
    ? platformOf(snapshot.node)
    : (snapshot.platform ?? platformOfVersion(snapshot.version));
  // A profile's total and the metric of the same name differ enough to fake a step.
  const comparable = history.filter(({ rssBytes }) => (rssBytes === null) === !snapshot.reading);
  const uptimeMs = now.atMs - (now.processStartMs ?? Infinity);
  return {
    spec,
    snapshot,
    heap,
    goroutine,
    now,
    run: currentRun(comparable, now, spec.warmUpMs),
    history: comparable,
    load: loadOf(spec, now),
    uptimeMs: uptimeMs > 0 ? uptimeMs : null,
    sharedWith: spec.sharedProcessOn[platform] ?? null,
  };
}

function observeProfiles(
  { load: { podWorker } }: ComponentSpec,
  snapshot: Snapshot,
  heap: Holdings | null,
  goroutine: Holdings | null,
): Observation {
  const stated = snapshot.goroutines?.part?.total;
  return {
    atMs: snapshot.observedAtMs ?? 0,
    processStartMs: null,
    rssBytes: null,
    liveHeapBytes: (heap ?? tableOf(snapshot, 'bytes'))?.total ?? null,
    stackBytes: null,
    goroutines: stated ?? (goroutine ?? tableOf(snapshot, 'goroutines'))?.total ?? null,
    openFds: null,
    pods: workersIn(snapshot, goroutine, podWorker) || snapshot.memory?.pods.length || null,
    containers: null,
    podSyncs: null,
  };
}

function tableOf({ tables }: Snapshot, unit: TableUnit): FunctionTable | undefined {
  return tables?.find((table) => table.unit === unit);
}

function workersIn(snapshot: Snapshot, goroutine: Holdings | null, worker: RegExp | null): number {
  // A part of a dump may hold only some of them.
  if (snapshot.goroutines?.part) return 0;
  const row = tableOf(snapshot, 'goroutines')?.rows.find(({ name }) => worker?.test(name));
  return goroutinesIn(goroutine, worker) || (row?.cum ?? 0);
}

/** The watches that a goroutine profile shows, in pods. No metric counts them. */
export function watchLoad({ spec: { load }, goroutine }: Subject): number {
  return load.watch ? load.watch.pods * goroutinesIn(goroutine, load.watch.worker) : 0;
}

function goroutinesIn(profile: Holdings | null, worker: RegExp | null): number {
  if (!profile || worker === null) return 0;
  return amountOf(profile.stacks.filter(({ stack }) => stack.some((name) => worker.test(name))));
}
