import { isAmongNames } from '../../core/node/alert-labels.ts';
import { ProblemError } from '../../core/node/problem.ts';
import type { Cluster } from '../kube/cluster.ts';

export function findCluster(clusters: readonly Cluster[], typed: string): Cluster | undefined {
  return clusters.find(({ name }) => name.toLowerCase() === typed.toLowerCase());
}

export function clusterNamed(clusters: readonly Cluster[], typed: string): Cluster {
  const cluster = findCluster(clusters, typed);
  if (cluster) return cluster;
  throw new ProblemError({
    code: 'unknown-cluster',
    cause: `There is no cluster named \`${typed}\` here.`,
    next: `Choose from: ${clusters.map(({ name }) => name).join(', ')}.`,
  });
}

/** The clusters that an alert with this `cluster` label can be of. */
export function clustersLabelled(
  clusters: readonly Cluster[],
  label: string | null,
): readonly Cluster[] {
  if (label === null) return clusters;
  const named = findCluster(clusters, label);
  return clusters.filter(
    (cluster) =>
      isAmongNames(label, cluster.config.ALERT_CLUSTER_NAMES) ||
      (named ? cluster === named : isAmongNames(label, [cluster.name])),
  );
}

export function hasApprovers({ config }: Cluster): boolean {
  return config.RESTART_APPROVERS.length > 0;
}
