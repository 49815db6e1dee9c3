import type { Catalogue } from '../diagnosis/catalogue.ts';
import { ProblemError } from '../model/problem.ts';
import type { Gap } from '../model/snapshot.ts';
import { type Assessment, assess } from './nodes/assess.ts';
import { memoryRepository } from './nodes/memory-repository.ts';
import { fullProbe } from './nodes/probes.ts';
import { findNode } from './nodes/resolve-node.ts';
import type { Clock } from './ports/clock.ts';
import type { Cluster } from './ports/cluster.ts';
import type { Files } from './ports/files.ts';

/** What the terminal's commands run on. There is no store, and the kubeconfig decides who may. */
export interface Terminal {
  readonly clusters: readonly Cluster[];
  readonly catalogue: Catalogue;
  readonly files: Files;
  readonly clock: Clock;
}

export async function checkOnce(
  terminal: Omit<Terminal, 'files'>,
  typed: string,
): Promise<Assessment> {
  const { clusters, catalogue, clock } = terminal;
  const probe = fullProbe({ ...(await findNode(clusters, typed)), component: 'kubelet' }, clock);
  return assess({ catalogue, repository: memoryRepository() }, probe);
}

/** Saves whatever the kubelet serves, and returns the parts that it did not. */
export async function captureSnapshot(
  { clusters, files, clock }: Terminal,
  typed: string,
  dir: string,
): Promise<{ folder: string; gaps: readonly Gap[] }> {
  const { cluster, node } = await findNode(clusters, typed);
  const [{ raw, gaps }, whole] = await Promise.all([
    cluster.sources.kubelet.measure(node),
    cluster.nodes.getWhole(node.name),
  ]);
  const [firstGap] = gaps;
  if (firstGap && Object.keys(raw).length === 0) throw new ProblemError(firstGap.problem);
  const parts = { ...raw, node: Buffer.from(JSON.stringify(whole)) };
  return { folder: await files.saveSnapshot(dir, clock.nowMs(), parts), gaps };
}
