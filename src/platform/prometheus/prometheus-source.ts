import { downsample } from '../../core/diagnosis/history.ts';
import type { HostMemory } from '../../core/node/host-memory.ts';
import type { NodeMemory } from '../../core/node/node-memory.ts';
import type { NodeAddress, NodeInfo } from '../../core/node/node.ts';
import { type Attempt, attempt, ProblemError } from '../../core/node/problem.ts';
import type { Reading } from '../../core/node/reading.ts';
import type { Gap } from '../../core/node/snapshot.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../../core/node/units.ts';
import type { ClusterConfig } from '../config/types.ts';
import type { Fetched, Past, Source } from '../kube/cluster.ts';
import type { Clock } from '../system/clock.ts';
import { batchesOf } from './batches.ts';
import { PrometheusClient, type Range } from './client.ts';
import { hostMemoryQuery, toHostMemory } from './node-exporter.ts';
import { nodeMemoryQuery, toNodeMemory } from './node-memory.ts';
import {
  AMBIGUOUS,
  NO_KUBELET_ACCESS,
  NO_NODE_MEMORY,
  noSeries,
  partOfPast,
  stale,
} from './problems.ts';
import { equals, kubeletMatchers, series } from './promql.ts';
import { groupScrapes, METRICS, newestReading, scrapesQuery } from './scrapes.ts';

/** Oldest first. Each is far below Prometheus's limit of 11,000 points a series. */
const HISTORY_TIERS = [
  { fromAgeMs: 30 * DAY_MS, toAgeMs: 2 * DAY_MS, stepMs: 30 * MINUTE_MS },
  { fromAgeMs: 2 * DAY_MS, toAgeMs: 2 * HOUR_MS, stepMs: 5 * MINUTE_MS },
  { fromAgeMs: 2 * HOUR_MS, toAgeMs: 0, stepMs: 30 * SECOND_MS },
];

export interface HostSource {
  /** It never fails: without node-exporter there is nothing to tell. */
  host(node: NodeInfo): Promise<HostMemory | undefined>;
}

/** Reads kubelets as Prometheus scraped them. It needs no right in the cluster. */
export function prometheusSource(
  clusterName: string,
  config: ClusterConfig,
  clock: Clock,
): Source & HostSource {
  const client = new PrometheusClient(config);
  const kubelets = kubeletMatchers(clusterName, config);
  const nodeLabel = config.PROMETHEUS_NODE_LABEL;
  const matchersOf = ({ name }: NodeAddress): string[] => [...kubelets, equals(nodeLabel, name)];

  /** One query, and then a way to look up any node that it covered. */
  async function readPresent(
    matchers: readonly string[],
    signal?: AbortSignal,
  ): Promise<(node: NodeAddress) => Attempt<Reading>> {
    const nowMs = clock.nowMs();
    const answer = await attempt(client.instant(scrapesQuery(matchers), nowMs, signal));
    if (!answer.ok) return () => answer;
    const scrapesByNode = groupScrapes(answer.value, (labels) => labels[nodeLabel]);
    return (node) => {
      const newest = newestReading(scrapesByNode.get(node.name) ?? []);
      if (newest === null) {
        return { ok: false, problem: noSeries(series(METRICS.rss, ...matchersOf(node))) };
      }
      const ageMs = newest.ok ? nowMs - newest.value.atMs : 0;
      return ageMs > config.PROMETHEUS_STALE_AFTER ? { ok: false, problem: stale(ageMs) } : newest;
    };
  }

  async function reading(node: NodeInfo): Promise<Reading> {
    const found = (await readPresent(matchersOf(node)))(node);
    if (!found.ok) throw new ProblemError(found.problem);
    return found.value;
  }

  async function nodeMemory(node: NodeInfo): Promise<NodeMemory> {
    const answer = await client.instant(nodeMemoryQuery(matchersOf(node)), clock.nowMs());
    const memory = toNodeMemory(answer, node);
    if (memory === null) throw new ProblemError(NO_NODE_MEMORY);
    return memory;
  }

  let hostRestsUntilMs = 0;
  async function host(node: NodeInfo): Promise<HostMemory | undefined> {
    if (performance.now() < hostRestsUntilMs) return undefined;
    const answer = await attempt(client.instant(hostMemoryQuery(kubelets, node), clock.nowMs()));
    if (answer.ok) return toHostMemory(answer.value);
    // Alerts would wait while a server that hangs is asked about one node after another.
    hostRestsUntilMs = performance.now() + MINUTE_MS;
    return undefined;
  }

  async function measure(node: NodeInfo): Promise<Fetched> {
    const [metrics, memory] = await Promise.all([
      attempt(reading(node)),
      attempt(nodeMemory(node)),
    ]);
    const gaps: Gap[] = [{ part: 'heap', problem: NO_KUBELET_ACCESS }];
    if (!metrics.ok) gaps.unshift({ part: 'metrics', problem: metrics.problem });
    else if (!memory.ok) gaps.push({ part: 'summary', problem: memory.problem });
    return {
      parts: {
        reading: metrics.ok ? metrics.value : null,
        // Where the kubelet's samples are stale or ambiguous, so are the node's.
        memory: metrics.ok && memory.ok ? memory.value : null,
        heap: null,
        goroutines: null,
        config: null,
      },
      gaps,
      raw: {},
    };
  }

  async function history(node: NodeInfo): Promise<Past> {
    const query = scrapesQuery(matchersOf(node));
    const ranges = historyRanges(clock.nowMs());
    // A front end that limits a query's length refuses the oldest range and answers the others.
    const answers = await Promise.all(ranges.map((range) => attempt(client.range(query, range))));
    const answered = answers.flatMap((answer) => (answer.ok ? answer.value : []));
    const steps = [...groupScrapes(answered, (_, seconds) => seconds).values()];
    const found = steps.flatMap((scrapes) => newestReading(scrapes) ?? []);
    const readings = found.flatMap((step) => (step.ok ? [step.value] : []));
    // Where most steps show two processes, the rest may be of either.
    if (found.filter((step) => !step.ok && step.problem === AMBIGUOUS).length > found.length / 2) {
      return { readings: [], problem: AMBIGUOUS };
    }
    const failures = answers.flatMap((answer) => (answer.ok ? [] : answer.problem));
    const isOutage =
      failures.length === ranges.length ||
      failures.some(({ code }) => code === 'prometheus-unreachable');
    const [failure] = failures;
    if (readings.length > 0) {
      return { readings: downsample(readings), problem: failure && partOfPast(failure), isOutage };
    }
    const problem = failure ?? noSeries(series(METRICS.rss, ...matchersOf(node)));
    return { readings, problem, isOutage };
  }

  return {
    lagMs: config.PROMETHEUS_STALE_AFTER,
    measure,
    survey: async (node) => ({ memory: await nodeMemory(node).catch(() => null) }),
    reading,
    async readings(nodes, each, signal) {
      for (const batch of batchesOf(nodes, nodeLabel)) {
        if (signal?.aborted) return;
        const readingOf = await readPresent([...kubelets, batch.matcher], signal);
        if (!signal?.aborted) for (const node of batch.nodes) each(node, readingOf(node));
      }
    },
    history,
    host,
    config: () => Promise.resolve(null),
  };
}

/** The older ones are aligned to their steps, so that a query frontend can cache them. */
function historyRanges(nowMs: number): Range[] {
  return HISTORY_TIERS.map(({ fromAgeMs, toAgeMs, stepMs }) => {
    const baseMs = toAgeMs === 0 ? nowMs : nowMs - (nowMs % stepMs);
    return { startMs: baseMs - fromAgeMs, endMs: baseMs - toAgeMs, stepMs };
  });
}
