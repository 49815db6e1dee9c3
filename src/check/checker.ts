import type { Clock } from '../clock.ts';
import type { Cluster } from '../cluster/cluster.ts';
import type { NodeInfo } from '../cluster/node.ts';
import type { Reading } from '../cluster/reading.ts';
import type { Gap, RawSnapshot, Snapshot } from '../cluster/snapshot.ts';
import type { Baseline } from '../diagnosis/baseline.ts';
import type { Catalogue } from '../diagnosis/catalogue.ts';
import { diagnose } from '../diagnosis/diagnose.ts';
import type { Diagnosis } from '../diagnosis/diagnosis.ts';
import { downsample } from '../diagnosis/history.ts';
import type { Peers } from '../diagnosis/peers.ts';
import { attempt } from '../problem.ts';
import { snapshotOf } from './snapshot-of.ts';

/** What sweeps have learnt about a node. */
export interface Recall {
  recall(cluster: Cluster, node: NodeInfo): Promise<Recalled>;
}

export interface Recalled {
  readonly history: readonly Reading[];
  readonly baseline: Baseline | null;
  readonly peers: Peers | null;
}

export interface Checked {
  readonly diagnosis: Diagnosis;
  readonly snapshot: Snapshot;
  readonly raw: RawSnapshot;
  readonly history: readonly Reading[];
}

const NOTHING: Recalled = { history: [], baseline: null, peers: null };

/** For the command line, which has no store. */
export const NO_RECALL: Recall = { recall: () => Promise.resolve(NOTHING) };

/** The one engine behind Slack, the command line and sweeps. */
export class Checker {
  readonly #catalogue: Catalogue;
  readonly #memory: Recall;
  readonly #clock: Clock;
  readonly #runningByNode = new Map<string, Promise<Checked>>();

  constructor(catalogue: Catalogue, memory: Recall, clock: Clock) {
    this.#catalogue = catalogue;
    this.#memory = memory;
    this.#clock = clock;
  }

  /** What cannot be read is part of the diagnosis. Calls that overlap share one fetch. */
  check(cluster: Cluster, node: NodeInfo): Promise<Checked> {
    const key = `${cluster.name}/${node.name}`;
    const running =
      this.#runningByNode.get(key) ??
      this.#check(cluster, node).finally(() => this.#runningByNode.delete(key));
    this.#runningByNode.set(key, running);
    return running;
  }

  async #check(cluster: Cluster, listed: NodeInfo): Promise<Checked> {
    const [current, measured, sourceHistory] = await Promise.all([
      attempt(cluster.nodes.get(listed.name)),
      cluster.kubelets.measure(listed),
      attempt(cluster.kubelets.history(listed)),
    ]);
    const node = (current.ok && current.value) || listed;
    const recalled = await attempt(this.#memory.recall(cluster, node));
    const { history: swept, baseline, peers } = recalled.ok ? recalled.value : NOTHING;
    const history = mergeHistories(swept, sourceHistory.ok ? sourceHistory.value : []);

    // A silent API server looks like a frozen kubelet to everything that goes through it.
    const blame = (gap: Gap): Gap =>
      !current.ok && gap.problem.code === 'kubelet-frozen'
        ? { ...gap, problem: current.problem }
        : gap;
    const gaps = [
      ...measured.gaps.map(blame),
      ...[sourceHistory, recalled].flatMap((past): Gap[] =>
        past.ok ? [] : [{ part: 'history', problem: past.problem }],
      ),
    ];
    const observedAtMs = measured.parts.reading?.atMs ?? this.#clock.nowMs();
    const snapshot = snapshotOf(cluster, node, { ...measured.parts, observedAtMs, gaps });
    const diagnosis = diagnose({ snapshot, history, baseline, peers, catalogue: this.#catalogue });
    return { diagnosis, snapshot, raw: measured.raw, history };
  }
}

/** Sweeps win where both have readings: Prometheus often drops the `go_*` series. */
function mergeHistories(swept: readonly Reading[], source: readonly Reading[]): readonly Reading[] {
  const [firstMs = Infinity, lastMs = Infinity] = [swept[0]?.atMs, swept.at(-1)?.atMs];
  const earlier = source.filter(({ atMs }) => atMs < firstMs);
  const later = source.filter(({ atMs }) => atMs > lastMs);
  return source.length === 0 ? swept : downsample([...earlier, ...swept, ...later]);
}
