import type { HostMemory } from '../core/node/host-memory.ts';
import type { Profile } from '../core/node/profile.ts';
import type { Config } from './config/types.ts';
import type { Source, Survey } from './kube/cluster.ts';
import { type KubeCluster, openKubeCluster } from './kube/connect.ts';
import { decodeOffLoop } from './kube/decode-off-loop.ts';
import { prometheusSource } from './prometheus/prometheus-source.ts';
import { type Clock, SYSTEM_CLOCK } from './system/clock.ts';
import { WORKER } from './system/run-apart.ts';

export async function openClusters(
  { KUBECONFIG, clusters }: Pick<Config, 'KUBECONFIG' | 'clusters'>,
  clock: Clock = SYSTEM_CLOCK,
): Promise<KubeCluster[]> {
  const decode = (bytes: Uint8Array): Promise<Profile> => decodeOffLoop(WORKER, bytes);
  return clusters.map((config) => {
    const cluster = openKubeCluster(KUBECONFIG, config, { clock, decodeProfile: decode });
    return { ...cluster, source: sourceOf(cluster, clock) };
  });
}

/** The kubelets for the present and Prometheus for the past, as far as the settings allow each. */
function sourceOf({ name, config, source }: KubeCluster, clock: Clock): Source {
  if (config.PROMETHEUS_URL === null) return source;
  const prometheus = prometheusSource(name, config, clock);
  const present = config.KUBELET_ACCESS === 'none' ? prometheus : source;
  return {
    ...present,
    history: (node) => prometheus.history(node),
    async measure(node) {
      const [fetched, host] = await Promise.all([present.measure(node), prometheus.host(node)]);
      return { ...fetched, parts: withHost(fetched.parts, host) };
    },
    async survey(node, look) {
      const survey = await present.survey(node, look);
      // A query for each of a fleet's routine surveys would burden the server.
      return look === 'close' ? withHost(survey, await prometheus.host(node)) : survey;
    },
  };
}

function withHost<Parts extends Survey>(parts: Parts, host: HostMemory | undefined): Parts {
  return host ? { ...parts, host: { ...parts.host, ...host } } : parts;
}
