import type { Profile } from '../core/node/profile.ts';
import type { Config } from './config/types.ts';
import type { KubeCluster } from './kube/connect.ts';
import { decodeOffLoop } from './kube/decode-off-loop.ts';
import { withPrometheus } from './prometheus/with-prometheus.ts';
import type { Clock } from './system/clock-port.ts';
import { SYSTEM_CLOCK } from './system/clock.ts';
import { WORKER } from './system/run-apart.ts';

/** The client library takes a while to load, so that waits until a cluster is needed. */
export async function openClusters(
  { KUBECONFIG, clusters }: Pick<Config, 'KUBECONFIG' | 'clusters'>,
  clock: Clock = SYSTEM_CLOCK,
): Promise<KubeCluster[]> {
  const { openKubeCluster } = await import('./kube/connect.ts');
  const decode = (bytes: Uint8Array): Promise<Profile> => decodeOffLoop(WORKER, bytes);
  return clusters.map((config) => {
    const cluster = openKubeCluster(KUBECONFIG, config, { clock, decodeProfile: decode });
    const kubelet = withPrometheus(cluster.sources.kubelet, cluster.name, config, clock);
    return { ...cluster, sources: { kubelet } };
  });
}
