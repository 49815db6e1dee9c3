import { type CheckResult, fail, ok, warn } from '../../platform/system/check-result.ts';
import type { NodeInfo } from '../../core/node/node.ts';
import { plural, someOf } from '../../core/node/units.ts';
import type { Cluster } from '../../platform/kube/cluster.ts';
import { reportMissing } from '../../platform/prometheus/missing-series.ts';
import { probePrometheus } from '../../platform/prometheus/probe.ts';

/** Whether Prometheus has these nodes' kubelets, and all their series. */
export async function checkPrometheus(
  { name, config }: Cluster,
  ready: readonly NodeInfo[],
): Promise<CheckResult[]> {
  if (config.PROMETHEUS_URL === null) return [];
  const { nodeNames, missingSeries } = await probePrometheus(name, config);
  const seen = new Set(nodeNames);
  const unseen = ready.map((node) => node.name).filter((nodeName) => !seen.has(nodeName));
  if (unseen.length > 0 && unseen.length === ready.length) {
    return [
      fail(
        `Prometheus has kubelets, but none of this cluster's: it names ${someOf(nodeNames)}.`,
        'Check PROMETHEUS_NODE_LABEL and PROMETHEUS_CLUSTER_LABEL.',
      ),
    ];
  }
  const results = [ok(`Prometheus has fresh samples of ${plural(seen.size, 'kubelet')}.`)];
  if (unseen.length > 0) {
    results.push(warn(`Prometheus lacks ${someOf(unseen)}.`, 'Check its kubelet targets.'));
  }
  return [...results, ...missingSeries.map((series) => reportMissing(series, config))];
}
