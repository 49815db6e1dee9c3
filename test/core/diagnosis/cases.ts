import { toBaseline } from '../../../src/core/diagnosis/baseline.ts';
import { BUILT_IN_CATALOGUE } from '../../../src/core/diagnosis/catalogue.ts';
import { KUBELET_SPEC } from '../../../src/core/diagnosis/components/kubelet.ts';
import { diagnose, type DiagnoseInput } from '../../../src/core/diagnosis/diagnose.ts';
import { downsample } from '../../../src/core/diagnosis/history.ts';
import { nodeMemoryOf } from '../../../src/core/diagnosis/node-state.ts';
import { summarisePeers } from '../../../src/core/diagnosis/peers.ts';
import { subjectOf } from '../../../src/core/diagnosis/subject.ts';
import type { Note } from '../../../src/core/node/evidence.ts';
import { toNodeInfo } from '../../../src/core/node/node.ts';
import type { Reading } from '../../../src/core/node/reading.ts';
import { EMPTY_SNAPSHOT, type Snapshot } from '../../../src/core/node/snapshot.ts';
import { HOUR_MS, MIB } from '../../../src/core/node/units.ts';
import { reportJson } from '../../../src/core/words/report-json.ts';
import { headline } from '../../../src/core/words/headline.ts';
import { analyzeSeries } from '../../../src/features/analyze/analyze.ts';
import { assess } from '../../../src/features/nodes/assess.ts';
import { nodesInMemory } from '../../../src/features/nodes/node-repository.ts';
import { savedProbe } from '../../../src/features/nodes/probes.ts';
import { healthy } from '../../features/sweep/samples.ts';
import { profileOf } from '../profile/build.ts';

export const START_MS = Date.UTC(2026, 5, 1);
export const KUBELET = 'k8s.io/kubernetes/pkg/kubelet';
export const WORKER = `${KUBELET}.(*podWorkers).podWorkerLoop`;
export const START_POD_SYNC = `${KUBELET}.(*podWorkers).startPodSync`;
export const MOUNT = `${KUBELET}/volumemanager.(*volumeManager).WaitForAttachAndMount`;

/** A healthy kubelet, `hours` after its start. */
export function reading(hours: number, changes: Partial<Reading> = {}): Reading {
  const pods = changes.pods ?? 20;
  return {
    atMs: START_MS + Math.round(hours * HOUR_MS),
    processStartMs: START_MS,
    rssBytes: (80 + 0.6 * pods) * MIB,
    liveHeapBytes: (9 + 0.2 * pods) * MIB,
    stackBytes: 4 * MIB,
    goroutines: 145 + 6 * pods,
    openFds: 21,
    pods,
    containers: pods,
    podSyncs: Math.round(hours * 1000),
    ...changes,
  };
}

/** 200 readings over `hours`, thinned as sweeps would. */
export function series(hours: number, changes: (hour: number) => Partial<Reading>) {
  const times = Array.from({ length: 200 }, (_, at) => ((at + 1) * hours) / 200);
  return downsample(times.map((hour) => reading(hour, changes(hour))));
}

/** A heap of `[stack, MiB]`, on top of what any kubelet has. */
export const heapOf = (...holdings: [string[], number][]) =>
  profileOf(
    ['inuse_objects', 'inuse_space'],
    [
      [[`${KUBELET}.NewMainKubelet`], 1000, 10 * MIB],
      ...holdings.map(([stack, size]): [string[], number, number] => [
        stack,
        (size * MIB) / 80,
        size * MIB,
      ]),
    ],
  );

export const goroutinesOf = (...groups: [string[], number][]) =>
  profileOf(['goroutine'], [[[WORKER], 20], ...groups]);

export const nodeOf = (memory: string, pressure = 'False') =>
  toNodeInfo({
    status: { capacity: { memory }, conditions: [{ type: 'MemoryPressure', status: pressure }] },
  });

export function snapshotOf(parts: Partial<Snapshot>): Snapshot {
  const latest = parts.reading === undefined ? reading(24) : parts.reading;
  return {
    ...EMPTY_SNAPSHOT,
    nodeName: 'node-1',
    observedAtMs: latest?.atMs ?? null,
    ...parts,
    reading: latest,
  };
}

type Context = Partial<Omit<DiagnoseInput, 'snapshot'>>;

export const judge = (parts: Partial<Snapshot>, context: Context = {}) =>
  reportJson(factsOf(parts, context));

/** The kubelet's own verdict, with nothing of what its node adds. */
export function factsOf(parts: Partial<Snapshot>, context: Context = {}) {
  const snapshot = snapshotOf(parts);
  const own = diagnose({ spec: KUBELET_SPEC, snapshot, catalogue: BUILT_IN_CATALOGUE, ...context });
  return healthy(own.node, { ...own, cluster: '', memory: nodeMemoryOf(snapshot) });
}

export const baselineOf = (snapshot: Snapshot) => toBaseline(subjectOf(KUBELET_SPEC, snapshot));

export const peersOf = (nodes: { name: string; reading: Reading }[]) =>
  summarisePeers(KUBELET_SPEC, nodes);

/** The verdict on the last of some snapshots, as `analyze --json` prints it. */
export const analyzed = async (snapshots: Snapshot[], catalogue = BUILT_IN_CATALOGUE) =>
  reportJson((await analyzeSeries(snapshots, catalogue)).report);

export const judgeSeries = (
  history: Reading[],
  parts: Partial<Snapshot> = {},
  context: Context = {},
) => judge({ reading: history.at(-1), ...parts }, { history, ...context });

export const codes = (notes: readonly Note[]) => notes.map(({ code }) => code);
export const texts = (notes: readonly Note[]) => notes.map(({ text }) => text).join('\n');

/** The answer at each snapshot, with those before it as history. */
export async function course(snapshots: readonly Snapshot[]) {
  const parts = { catalogue: BUILT_IN_CATALOGUE, repository: nodesInMemory() };
  const answers = [];
  for (const snapshot of snapshots) {
    const { report } = await assess(parts, savedProbe(snapshot));
    answers.push({ ...reportJson(report), headline: headline(report) });
  }
  return answers;
}
