import { setImmediate as yieldTurn } from 'node:timers/promises';
import pMap from 'p-map';
import { Checker } from '../check/checker.ts';
import { snapshotOf } from '../check/snapshot-of.ts';
import type { Clock } from '../clock.ts';
import type { Cluster } from '../cluster/cluster.ts';
import type { NodeInfo } from '../cluster/node.ts';
import type { Reading } from '../cluster/reading.ts';
import type { Snapshot } from '../cluster/snapshot.ts';
import { type Catalogue, isAffectedVersion } from '../diagnosis/catalogue.ts';
import { diagnose } from '../diagnosis/diagnose.ts';
import type { Diagnosis } from '../diagnosis/diagnosis.ts';
import { summarisePeers } from '../diagnosis/peers.ts';
import { NOT_REACHED, isInTransit, readNodes } from './read-nodes.ts';

const CHECKED_AT_ONCE = 4;
/** An empty kubelet's heap is worth about this many pods. */
const IDLE_PODS = 45;

export interface SurveyOptions {
  readonly catalogue: Catalogue;
  readonly clock: Clock;
  readonly selector: string | null;
  /** The most nodes that get a whole check, with profiles. */
  readonly maxChecks: number;
  /** `steps` more are to do, or one more is done. */
  readonly progress?: { plan(steps: number): void; step(): void };
}

export interface Survey {
  readonly diagnoses: readonly Diagnosis[];
  /** Joining or leaving, and silent. They have no diagnosis. */
  readonly inTransit: readonly string[];
  /** How many were judged by their metrics alone. */
  readonly unchecked: number;
}

/** A sweep with no memory: for the command line, and for while the store is away. */
export async function survey(cluster: Cluster, options: SurveyOptions): Promise<Survey> {
  const { catalogue, clock, selector, maxChecks, progress } = options;
  const nodes = await cluster.nodes.list({ selector: selector ?? undefined });
  progress?.plan(nodes.length + Math.min(nodes.length, maxChecks));
  const readingsByNode = await readNodes(cluster, nodes, { onRead: () => progress?.step() });
  const peers = summarisePeers(
    [...readingsByNode].flatMap(([name, read]) => (read.ok ? [{ name, reading: read.value }] : [])),
  );
  const nothing = { history: [], baseline: null, peers };
  const judge = (node: NodeInfo, parts: Partial<Snapshot>): Diagnosis =>
    diagnose({ snapshot: snapshotOf(cluster, node, parts), ...nothing, catalogue });

  const diagnosesByNode = new Map<string, Diagnosis>();
  const inTransit: string[] = [];
  const measured: { node: NodeInfo; suspicion: number }[] = [];
  for (const node of nodes) {
    const outcome = readingsByNode.get(node.name) ?? { ok: false, problem: NOT_REACHED };
    if (outcome.ok) {
      const diagnosis = judge(node, { reading: outcome.value });
      diagnosesByNode.set(node.name, diagnosis);
      measured.push({ node, suspicion: suspicionOf(diagnosis, outcome.value, catalogue) });
    } else if (isInTransit(node, false, clock.nowMs())) {
      inTransit.push(node.name);
    } else {
      const gaps = [{ part: 'metrics', problem: outcome.problem }] as const;
      diagnosesByNode.set(node.name, judge(node, { gaps, observedAtMs: clock.nowMs() }));
    }
    await yieldTurn();
  }

  const checker = new Checker(catalogue, { recall: () => Promise.resolve(nothing) }, clock);
  const chosen = measured.sort((a, b) => b.suspicion - a.suspicion).slice(0, maxChecks);
  const check = async ({ node }: { node: NodeInfo }): Promise<void> => {
    diagnosesByNode.set(node.name, (await checker.check(cluster, node)).diagnosis);
    progress?.step();
  };
  await pMap(chosen, check, { concurrency: CHECKED_AT_ONCE });
  const unchecked = measured.length - chosen.length;
  return { diagnoses: [...diagnosesByNode.values()], inTransit, unchecked };
}

/** Only an order for spending profiles: memory for each pod, weighted by the other signs. */
function suspicionOf(diagnosis: Diagnosis, reading: Reading, catalogue: Catalogue): number {
  const bytes = (reading.liveHeapBytes ?? reading.rssBytes) + (reading.stackBytes ?? 0);
  const perPod = bytes / ((reading.pods ?? 0) + IDLE_PODS);
  const byVersion = isAffectedVersion(catalogue, diagnosis.kubeletVersion) ? 2 : 1;
  return perPod * byVersion * (diagnosis.verdict === 'healthy' ? 1 : 100);
}
