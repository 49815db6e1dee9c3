import type { Cluster } from '../cluster/cluster.ts';
import { unknownNode } from '../cluster/kubelet-failures.ts';
import { openClusters } from '../cluster/open-clusters.ts';
import { type Target, resolveNode } from '../cluster/resolve-node.ts';
import { loadConfig } from '../config.ts';
import type { Catalogue } from '../diagnosis/catalogue.ts';
import { ProblemError } from '../problem.ts';
import { loadCatalogue } from '../config/known-leaks-file.ts';
import { type SettingFlags, environmentFor } from './settings.ts';

export async function withClusters<T>(
  flags: SettingFlags,
  work: (parts: {
    readonly clusters: readonly Cluster[];
    readonly catalogue: Catalogue;
  }) => Promise<T>,
): Promise<T> {
  const config = loadConfig(environmentFor(flags), flags.context);
  const catalogue = await loadCatalogue(config.KNOWN_LEAKS_FILE);
  const clusters = openClusters(config);
  try {
    return await work({ clusters, catalogue });
  } finally {
    for (const { api } of clusters) api.close();
  }
}

export async function findNode(clusters: readonly Cluster[], typed: string): Promise<Target> {
  // A whole name needs no list of 5,000 nodes, nor the right to make one.
  const [cluster] = clusters;
  const node = cluster && clusters.length === 1 ? await cluster.nodes.get(typed) : null;
  if (cluster && node) return { cluster, node };

  const resolution = await resolveNode(clusters, typed.trim());
  if (resolution.kind === 'found') return resolution.target;
  const names = (targets: readonly Target[]): string =>
    targets
      .slice(0, 10)
      .map((target) => (clusters.length > 1 ? `${target.cluster.name}/` : '') + target.node.name)
      .join(', ');
  if (resolution.kind === 'ambiguous') {
    const next = `Choose one: ${names(resolution.targets)}.`;
    throw new ProblemError({
      code: 'ambiguous-node',
      cause: `\`${typed}\` fits several nodes.`,
      next,
    });
  }
  const { similar, problem } = resolution;
  const hint = similar.length > 0 && { next: `Did you mean ${names(similar)}?` };
  throw new ProblemError(problem ?? { ...unknownNode(typed), ...hint });
}
