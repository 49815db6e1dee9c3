import type { NodeRepository } from './node-repository.ts';
import type { Tables } from '../../platform/store/table.ts';

/** Records are keyed by their cluster's name, so a cluster that has some under a former name keeps it. */
export async function underStoredName<T extends { name: string; formerName?: string }>(
  { tables, nodes }: { readonly tables: Tables; readonly nodes: NodeRepository },
  cluster: T,
): Promise<T> {
  const name = cluster.formerName;
  if (name === undefined) return cluster;
  const [roster, ...records] = await Promise.all([
    nodes.roster({ cluster: name, component: 'kubelet' }),
    tables.ledgers.get(name),
    tables.sweeps.get(name),
    tables.snoozes.get(name),
  ]);
  return roster.size > 0 || records.some(Boolean) ? { ...cluster, name } : cluster;
}
