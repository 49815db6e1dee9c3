import type { ClusterConfig } from '../config/types.ts';
import type { Clock } from '../system/clock-port.ts';
import type { Source } from '../kube/cluster.ts';
import { prometheusSource } from './prometheus-source.ts';

/** The source that a cluster's settings ask for. It connects to nothing yet. */
export function withPrometheus(
  proxy: Source,
  clusterName: string,
  config: ClusterConfig,
  clock: Clock,
): Source {
  if (config.KUBELET_ACCESS === 'none') return prometheusSource(clusterName, config, clock);
  if (config.PROMETHEUS_URL === null) return proxy;
  return combinedSource(proxy, prometheusSource(clusterName, config, clock));
}

/**
 * The proxy for the present and Prometheus for the past. When Prometheus is down only `history`
 * fails, which a check reports as a gap.
 */
function combinedSource(proxy: Source, prometheus: Source): Source {
  return { ...proxy, history: (node) => prometheus.history(node) };
}
