import { type KubeCluster, lastPartOf } from '../platform/kube/connect.ts';
import type { Store } from '../platform/store/store.ts';

const KEYED_BY_CLUSTER = ['restarts', 'sweep', 'snoozes'];

/**
 * An OpenShift cluster was once named after its context's user. Its records, its audit trail and
 * its posted buttons hold that name, so a cluster that has any keeps it.
 */
export async function underStoredName(store: Store, cluster: KubeCluster): Promise<KubeCluster> {
  const name = lastPartOf(cluster.context);
  if (cluster.config.name !== null || name === cluster.name) return cluster;
  const records = await Promise.all(KEYED_BY_CLUSTER.map((kind) => store.get(`${kind}:${name}`)));
  const isKnown = records.some(Boolean) || (await store.keys(`roster:${name}/`)).length > 0;
  return isKnown ? { ...cluster, name } : cluster;
}
