import { type CheckResult, fail, warn } from '../system/check-result.ts';
import type { ClusterConfig } from '../config/types.ts';
import { NODE_SERIES } from './node-memory.ts';
import { METRICS } from './scrapes.ts';

const KEEP = "Add it to the kubelet job's keep-list, or take it out of its drop rules.";
const SHOWS_AS_MEMORY = 'a leak of these shows only as memory';
const NO_LOAD = "growth cannot be compared with the node's load";

const LOSS_BY_SERIES: Readonly<Record<string, string>> = {
  [METRICS.start]: 'a restart cannot be told from a fall in memory',
  [METRICS.liveHeap]: 'trends rest on RSS, which is noisier',
  [METRICS.stack]: SHOWS_AS_MEMORY,
  [METRICS.goroutines]: SHOWS_AS_MEMORY,
  [METRICS.fds]: SHOWS_AS_MEMORY,
  [METRICS.pods]: NO_LOAD,
  [METRICS.containers]: NO_LOAD,
  [METRICS.syncs]: 'no known leak can be called likely',
  [NODE_SERIES.node]: "a node's available memory is only estimated",
  [NODE_SERIES.pods]: 'no pod can be named as holding memory',
  [NODE_SERIES.runtime]: 'the container runtime is not judged',
  [NODE_SERIES.runtimeAnonymous]: "the runtime's page cache can be taken for a leak",
};

const FIX_BY_SERIES: Readonly<Record<string, string>> = {
  [METRICS.syncs]: `${KEEP} If the job takes native histograms, set its \`always_scrape_classic_histograms\`.`,
  [NODE_SERIES.node]:
    "Scrape the kubelet's `/metrics/resource`. In kube-prometheus-stack, set `kubelet.serviceMonitor.resource: true` and `resourcePath: /metrics/resource`.",
  [NODE_SERIES.pods]: "Scrape the kubelet's `/metrics/cadvisor` or `/metrics/resource`.",
  [NODE_SERIES.runtime]:
    "Scrape the kubelet's `/metrics/cadvisor`, and keep its series that have no pod. In kube-prometheus-stack, take the rule on `[id, pod]` out of `kubelet.serviceMonitor.cAdvisorMetricRelabelings`.",
};

/** What `doctor` says of a series that no kubelet has: what is lost without it, and the fix. */
export function reportMissing(name: string, config: ClusterConfig): CheckResult {
  const fix = FIX_BY_SERIES[name] ?? KEEP;
  const provesRestarts =
    name === METRICS.start &&
    config.KUBELET_ACCESS === 'none' &&
    config.RESTART_APPROVERS.length > 0;
  return provesRestarts
    ? fail(`Prometheus lacks ${name}, so no restart could be proven.`, fix)
    : warn(`Prometheus lacks ${name}, so ${LOSS_BY_SERIES[name]}.`, fix);
}
