import type { Profile } from '../core/node/profile.ts';
import type { Config } from './config/types.ts';
import type { Source } from './kube/cluster.ts';
import type { KubeCluster } from './kube/connect.ts';
import { decodeOffLoop } from './kube/decode-off-loop.ts';
import { prometheusSource } from './prometheus/prometheus-source.ts';
import { type Clock, SYSTEM_CLOCK } from './system/clock.ts';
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
    return { ...cluster, source: sourceOf(cluster, clock) };
  });
}

/** The kubelets for the present and Prometheus for the past, as far as the settings allow each. */
function sourceOf({ name, config, source }: KubeCluster, clock: Clock): Source {
  if (config.KUBELET_ACCESS === 'none') return prometheusSource(name, config, clock);
  if (config.PROMETHEUS_URL === null) return source;
  const prometheus = prometheusSource(name, config, clock);
  return { ...source, history: (node) => prometheus.history(node) };
}
