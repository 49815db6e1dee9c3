import { platformOf, platformOfVersion } from '../cluster/platform.ts';
import type { Snapshot } from '../cluster/snapshot.ts';
import { currentRun, type Observation } from './history.ts';
import { loadOf } from './signals.ts';
import { amountOf, type Holdings, holdingsOf } from './sites.ts';

/** The kubelet under examination: its snapshot, and what every test derives from it. */
export interface Subject {
  readonly snapshot: Snapshot;
  readonly heap: Holdings | null;
  readonly goroutine: Holdings | null;
  readonly now: Observation;
  /** This process's readings, oldest first, ending with `now`. */
  readonly run: readonly Observation[];
  readonly load: number | null;
  readonly uptimeMs: number | null;
  /** The distribution whose one process holds the kubelet along with other components. */
  readonly sharedWith: string | null;
}

const SHARED_PROCESSES: Readonly<Record<string, string>> = { k3s: 'k3s', microk8s: 'MicroK8s' };

export function subjectOf(snapshot: Snapshot, history: readonly Observation[] = []): Subject {
  const heap = snapshot.heap && holdingsOf(snapshot.heap, 'heap');
  const goroutine = snapshot.goroutines && holdingsOf(snapshot.goroutines, 'goroutine');
  const now = snapshot.reading ?? observeProfiles(snapshot, heap, goroutine);
  const platform = snapshot.node
    ? platformOf(snapshot.node)
    : platformOfVersion(snapshot.kubeletVersion);
  // A profile's total and the metric of the same name differ enough to fake a step.
  const comparable = history.filter(({ rssBytes }) => (rssBytes === null) === !snapshot.reading);
  const uptimeMs = now.atMs - (now.processStartMs ?? Infinity);
  return {
    snapshot,
    heap,
    goroutine,
    now,
    run: currentRun(comparable, now),
    load: loadOf(now),
    uptimeMs: uptimeMs > 0 ? uptimeMs : null,
    sharedWith: SHARED_PROCESSES[platform] ?? null,
  };
}

function observeProfiles(
  snapshot: Snapshot,
  heap: Holdings | null,
  goroutine: Holdings | null,
): Observation {
  // Each pod has one worker.
  const workers = goroutine?.stacks.filter(({ stack }) =>
    stack.some((name) => name.endsWith('(*podWorkers).podWorkerLoop')),
  );
  return {
    atMs: snapshot.observedAtMs ?? 0,
    processStartMs: null,
    rssBytes: null,
    liveHeapBytes: heap?.total ?? null,
    stackBytes: null,
    goroutines: goroutine?.total ?? null,
    openFds: null,
    pods: amountOf(workers ?? []) || snapshot.memory?.pods.length || null,
    containers: null,
    podSyncs: null,
  };
}
