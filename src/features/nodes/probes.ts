import { mergeIncidents } from '../../core/node/pod-incidents.ts';
import { type Attempt, attempt } from '../../core/node/problem.ts';
import type { Reading } from '../../core/node/reading.ts';
import { EMPTY_SNAPSHOT, type Snapshot } from '../../core/node/snapshot.ts';
import type { Source, Survey } from '../../platform/kube/cluster.ts';
import type { Clock } from '../../platform/system/clock.ts';
import type { Probe } from './assess.ts';
import type { FoundNode } from './locate/node-lists.ts';

/** Everything that the cluster can tell: the node as it is now, metrics, profiles and the past. */
export function fullProbe(
  live: FoundNode,
  clock: Clock,
  historySource: Pick<Source, 'history'> = live.cluster.source,
): Probe {
  const { cluster, node: listed } = live;
  const { source } = cluster;
  return probeOf(live, async () => {
    const [current, { parts, gaps: failed, raw }, past] = await Promise.all([
      attempt(cluster.nodes.get(listed.name)),
      source.measure(listed),
      historySource.history(listed),
    ]);
    // A timeout reads as a frozen kubelet. If the Node could not be read either, blame the API server.
    const gaps = failed.map((gap) =>
      !current.ok && gap.problem.code === 'kubelet-frozen'
        ? { ...gap, problem: current.problem }
        : gap,
    );
    if (past.problem) gaps.push({ part: 'history', problem: past.problem });
    const node = (current.ok && current.value) || listed;
    const incidents = await withEvents(live, parts);
    const snapshot = snapshotOf({ ...live, node }, { ...parts, incidents, gaps }, clock.nowMs());
    return { snapshot, raw, depth: 'full', sourceHistory: past.readings };
  });
}

/** A StatefulSet or a DaemonSet deletes an evicted pod at once, and then only its event says what it used. */
async function withEvents(
  { cluster, node }: FoundNode,
  { reading, incidents }: Pick<Snapshot, 'reading' | 'incidents'>,
): Promise<Snapshot['incidents']> {
  if (!reading?.evictions) return incidents;
  // The right to list events is optional.
  const events = await cluster.pods.evictions().catch(() => []);
  const here = events.flatMap(({ node: name, ...event }) => (name === node.name ? event : []));
  return mergeIncidents(incidents ?? [], here);
}

/** The outcome of a read that a sweep or a scan has made already, at `nowMs`. */
export function metricsProbe(
  live: FoundNode,
  read: Attempt<Reading>,
  nowMs: number,
  { sourceHistory = [], survey }: { sourceHistory?: readonly Reading[]; survey?: Survey } = {},
): Probe {
  const parts: Partial<Snapshot> = read.ok
    ? { reading: read.value, ...survey }
    : { gaps: [{ part: 'metrics', problem: read.problem }] };
  const snapshot = snapshotOf(live, parts, nowMs);
  return probeOf(live, () =>
    Promise.resolve({ snapshot, raw: {}, depth: 'metrics', sourceHistory }),
  );
}

/** A snapshot from files. All of one series share a target, whether or not they name their node. */
export function savedProbe(snapshot: Snapshot, sourceHistory: readonly Reading[] = []): Probe {
  return {
    target: { cluster: '', node: '' },
    uid: '',
    measure: () => Promise.resolve({ snapshot, raw: {}, depth: 'full', sourceHistory }),
  };
}

function probeOf(live: FoundNode, measure: Probe['measure']): Probe {
  const watched = live.cluster.config.WATCH.map((name) => (name === 'system-pods' ? 'pod' : name));
  return {
    target: { cluster: live.cluster.name, node: live.node.name },
    uid: live.node.uid,
    measure: async () => ({ ...(await measure()), watched }),
  };
}

function snapshotOf(live: FoundNode, parts: Partial<Snapshot>, nowMs: number): Snapshot {
  const { cluster, node } = live;
  return {
    ...EMPTY_SNAPSHOT,
    cluster: cluster.name,
    nodeName: node.name,
    version: node.kubeletVersion,
    node,
    observedAtMs: parts.reading?.atMs ?? nowMs,
    ...parts,
  };
}
