import type { Clock } from '../clock.ts';
import type { KubeletSource } from '../cluster/cluster.ts';
import type { ClusterConfig } from '../config.ts';
import { prometheusSource } from './prometheus-source.ts';

/** The source that a cluster's settings ask for. It connects to nothing yet. */
export function withPrometheus(
  proxy: KubeletSource,
  clusterName: string,
  config: ClusterConfig,
  clock: Clock,
): KubeletSource {
  if (config.KUBELET_ACCESS === 'none') return prometheusSource(clusterName, config, clock);
  if (config.PROMETHEUS_URL === null) return proxy;
  return combinedSource(proxy, prometheusSource(clusterName, config, clock));
}

/**
 * The proxy for the present and Prometheus for the past. When Prometheus is down only `history`
 * fails, which a check reports as a gap.
 */
function combinedSource(proxy: KubeletSource, prometheus: KubeletSource): KubeletSource {
  return { ...proxy, history: (node) => prometheus.history(node) };
}
