import type { Catalogue } from '../../core/diagnosis/catalogue.ts';
import { clusterVersions, type ClusterVersions } from '../sweep/rules/versions.ts';
import { toNodeStatus } from '../../core/node/node-status.ts';
import { attempt, ProblemError } from '../../core/node/problem.ts';
import type { Gap } from '../../core/node/snapshot.ts';
import { scanCluster } from '../sweep/scan.ts';
import { assess, type Assessment } from './assess.ts';
import { locate, type Located } from './locate/locate.ts';
import { memoryRepository } from './memory-repository.ts';
import { fullProbe } from './probes.ts';
import { type FoundNode, onlyNode } from './locate/resolve-node.ts';
import type { Clock } from '../../platform/system/clock-port.ts';
import type { Cluster } from '../../platform/kube/cluster.ts';
import type { Files } from '../analyze/files-port.ts';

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
): Promise<Assessment & Omit<Located, 'resolution'>> {
  const { clusters, catalogue, clock } = terminal;
  const { found, ...notes } = await findNode(clusters, typed);
  const probe = fullProbe({ ...found, component: 'kubelet' }, clock);
  return { ...notes, ...(await assess({ catalogue, repository: memoryRepository() }, probe)) };
}

/** Saves whatever the kubelet serves, and returns the parts that it did not. */
export async function captureSnapshot(
  { clusters, files, clock }: Terminal,
  typed: string,
  dir: string,
): Promise<{ folder: string; gaps: readonly Gap[] }> {
  const { cluster, node } = (await findNode(clusters, typed)).found;
  const [{ raw, gaps }, whole] = await Promise.all([
    cluster.sources.kubelet.measure(node),
    cluster.nodes.getWhole(node.name),
  ]);
  const [firstGap] = gaps;
  if (firstGap && Object.keys(raw).length === 0) throw new ProblemError(firstGap.problem);
  const parts = { ...raw, node: Buffer.from(JSON.stringify(whole)) };
  return { folder: await files.saveSnapshot(dir, clock.nowMs(), parts), gaps };
}

async function findNode(
  clusters: readonly Cluster[],
  typed: string,
): Promise<{ found: FoundNode } & Omit<Located, 'resolution'>> {
  // A whole name needs no list of 5,000 nodes, nor the right to make one.
  const [cluster] = clusters;
  const node = cluster && clusters.length === 1 ? await cluster.nodes.get(typed) : null;
  if (cluster && node) return { found: { cluster, node } };
  const { resolution, ...notes } = await locate(clusters, typed.trim(), () => Promise.resolve([]));
  return { found: onlyNode(clusters, notes.pod?.node ?? typed, resolution), ...notes };
}

export function versionsOnce(
  { clusters, catalogue, clock }: Terminal,
  maxChecks: number,
): Promise<ClusterVersions[]> {
  const versionsOf = async (cluster: Cluster): Promise<ClusterVersions> => {
    const scan = await attempt(
      scanCluster(cluster, { catalogue, clock, selector: null, maxChecks }),
    );
    const statuses = scan.ok
      ? scan.value.diagnoses.map((each) => toNodeStatus(each, clock.nowMs()))
      : [];
    return clusterVersions(
      { cluster: cluster.name, problem: scan.ok ? null : scan.problem, statuses },
      catalogue,
    );
  };
  return Promise.all(clusters.map(versionsOf));
}
