import { ProblemError } from '../../core/node/problem.ts';
import { SECOND_MS } from '../../core/node/units.ts';
import type { ClusterConfig } from '../config/types.ts';
import { type Clock, SYSTEM_CLOCK } from '../system/clock.ts';
import { PrometheusClient } from './client.ts';
import { NODE_SERIES, nodeSelectors } from './node-memory.ts';
import { noSeries, stale } from './problems.ts';
import { kubeletMatchers, PART_LABEL, series, union } from './promql.ts';
import { METRICS } from './scrapes.ts';

export interface PrometheusProbe {
  /** The nodes that have a fresh sample. */
  readonly nodeNames: readonly string[];
  /** Series that no kubelet has. Without `process_start_time_seconds` no restart can be proven. */
  readonly missingSeries: readonly string[];
}

/** For `doctor`. Throws a `ProblemError` unless at least one kubelet can be read. */
export async function probePrometheus(
  clusterName: string,
  config: ClusterConfig,
  clock: Clock = SYSTEM_CLOCK,
): Promise<PrometheusProbe> {
  const nodeLabel = config.PROMETHEUS_NODE_LABEL;
  const matchers = [...kubeletMatchers(clusterName, config), `${nodeLabel}!=""`];
  const rss = series(METRICS.rss, ...matchers);
  const wanted = wantedSeries(matchers, config);
  const query = union({
    at: `max by (${nodeLabel}) (timestamp(${rss}))`,
    ...Object.fromEntries([...wanted].map(([name, selector]) => [name, `count(${selector})`])),
  });
  const nowMs = clock.nowMs();
  const answer = await new PrometheusClient(config).instant(query, nowMs);

  const nodes = answer
    .filter(({ labels }) => labels[PART_LABEL] === 'at')
    .map(({ labels, points }) => ({
      name: labels[nodeLabel] ?? '',
      ageMs: nowMs - Number(points[0]?.[1]) * SECOND_MS,
    }));
  if (nodes.length === 0) throw new ProblemError(noSeries(rss));
  const fresh = nodes.filter(({ ageMs }) => ageMs <= config.PROMETHEUS_STALE_AFTER);
  if (fresh.length === 0) throw new ProblemError(stale(Math.min(...nodes.map((n) => n.ageMs))));

  const present = new Set(answer.map(({ labels }) => labels[PART_LABEL]));
  // Either of these gives the live heap.
  if (present.has(METRICS.nextGc)) present.add(METRICS.liveHeap);
  present.add(METRICS.nextGc);
  // One rule drops both of the runtime's series, so one message will do.
  if (!present.has(NODE_SERIES.runtime)) present.add(NODE_SERIES.runtimeAnonymous);
  return {
    nodeNames: fresh.map(({ name }) => name).sort(),
    missingSeries: [...wanted.keys()].filter((name) => !present.has(name)),
  };
}

/** Each one's name and selector. Where kubelets can be read, a node's memory comes from them. */
function wantedSeries(matchers: readonly string[], config: ClusterConfig): Map<string, string> {
  const wanted = new Map<string, string>(
    Object.values(METRICS).map((name) => [name, series(name, ...matchers)]),
  );
  if (config.KUBELET_ACCESS !== 'none') return wanted;
  const { node, pods, runtime, runtimeAnonymous } = nodeSelectors(matchers);
  wanted.set(NODE_SERIES.node, node).set(NODE_SERIES.pods, pods);
  if (!config.WATCH.includes('runtime')) return wanted;
  return wanted
    .set(NODE_SERIES.runtime, runtime)
    .set(NODE_SERIES.runtimeAnonymous, runtimeAnonymous);
}
