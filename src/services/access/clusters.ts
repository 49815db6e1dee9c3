import { ProblemError } from '../../model/problem.ts';
import type { Cluster } from '../ports/cluster.ts';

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

export function hasApprovers({ config }: Cluster): boolean {
  return config.RESTART_APPROVERS.length > 0;
}
