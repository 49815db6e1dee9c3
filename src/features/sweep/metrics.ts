import { Gauge, type Registry } from 'prom-client';
import { attempt } from '../../core/node/problem.ts';
import { SECOND_MS } from '../../core/node/units.ts';
import { METRIC_PREFIX } from '../../platform/http/metrics.ts';
import type { Cluster } from '../../platform/kube/cluster.ts';
import type { Clock } from '../../platform/system/clock.ts';
import { lastSweep, type SweepSummary, type SweepTables } from './records/tables.ts';

export interface FleetGaugeParts {
  readonly clusters: readonly Pick<Cluster, 'name'>[];
  readonly tables: SweepTables;
  readonly probeStore: () => Promise<void>;
  /** 0 when sweeps are off. The alert on stale sweeps is relative to it. */
  readonly sweepIntervalMs: number;
  readonly clock: Clock;
}

type LastSweep = SweepSummary | null;
type Sample = readonly [labels: Readonly<Record<string, string>>, value: number | null];

interface FleetGauge {
  readonly name: string;
  readonly help: string;
  /** Besides `cluster`. */
  readonly labels: readonly string[];
  /** The sweep is null before the first one. A null value leaves the sample out. */
  readonly samples: (sweep: LastSweep, nowMs: number, startMs: number) => Sample[];
}

const FLEET_GAUGES: readonly FleetGauge[] = [
  {
    name: 'sweep_age_seconds',
    help: "Time since the last sweep that succeeded, or without one since this replica's start.",
    labels: [],
    samples: (sweep, nowMs, startMs) => [
      [{}, (nowMs - (sweep?.measuredAtMs ?? startMs)) / SECOND_MS],
    ],
  },
  {
    name: 'sweep_duration_seconds',
    help: 'How long the last sweep took.',
    labels: [],
    samples: (sweep) => [[{}, sweep && sweep.durationMs / SECOND_MS]],
  },
  {
    name: 'nodes',
    help: 'Nodes by the latest verdict on their kubelet.',
    labels: ['verdict'],
    samples: (sweep) => countsBy('verdict', sweep?.measuredAtMs ? sweep.counts : {}),
  },
  {
    name: 'nodes_with_problem',
    help: 'Nodes that are NotReady, under pressure or the like, by the code of the problem.',
    labels: ['problem'],
    samples: (sweep) => countsBy('problem', sweep?.problems),
  },
  {
    name: 'nodes_with_other_leak',
    help: 'Nodes on which something other than the kubelet leaks: runtime, pod or unaccounted.',
    labels: ['component'],
    samples: (sweep) => countsBy('component', sweep?.otherLeaks),
  },
  {
    name: 'affected_nodes',
    help: 'Nodes whose kubelet or runtime is of a version with a known leak.',
    labels: ['program', 'version', 'upgrade_to'],
    samples: (sweep) =>
      (sweep?.affected ?? []).map(({ name, version, upgradeTo, nodes }) => [
        { program: name, version, upgrade_to: upgradeTo },
        nodes,
      ]),
  },
  {
    name: 'node_leaked_bytes',
    help: 'Memory that a leaking kubelet has lost, where it can be told.',
    labels: ['node', 'leak', 'severity'],
    samples: (sweep) =>
      (sweep?.unhealthy ?? []).map(({ node, leakId, severity, leakedBytes }) => [
        { node, leak: leakId ?? '', severity },
        leakedBytes,
      ]),
  },
  {
    name: 'node_eviction_seconds',
    help: 'The least time until a node that is not healthy starts to evict pods.',
    labels: ['node', 'verdict'],
    samples: (sweep, nowMs) =>
      (sweep?.unhealthy ?? []).map(({ node, verdict, evictionAtMs }) => [
        { node, verdict },
        evictionAtMs && Math.max(0, evictionAtMs - nowMs) / SECOND_MS,
      ]),
  },
];

function countsBy(label: string, counts: Readonly<Record<string, number>> = {}): Sample[] {
  return Object.entries(counts).map(([value, count]) => [{ [label]: value }, count]);
}

/** They are read from the store for each scrape, so every replica serves the same figures. */
export function registerFleetGauges(registry: Registry, parts: FleetGaugeParts): void {
  const { clusters, tables, probeStore, sweepIntervalMs, clock } = parts;
  new Gauge({
    name: `${METRIC_PREFIX}sweep_interval_seconds`,
    help: 'SWEEP_INTERVAL; 0 when sweeps are off.',
    registers: [registry],
  }).set(sweepIntervalMs / SECOND_MS);
  let startMs = clock.nowMs();
  // A scrape collects all gauges at once, and they share one read. Null means that it failed.
  let reading: Promise<LastSweep[] | null> | undefined;
  const read = (): NonNullable<typeof reading> =>
    (reading ??= Promise.all(clusters.map(({ name }) => lastSweep(tables, name, clock)))
      .catch(() => null)
      .finally(() => (reading = undefined)));

  new Gauge({
    name: `${METRIC_PREFIX}store_up`,
    help: 'Whether the store can be read and written. The figures of sweeps need it to be read.',
    registers: [registry],
    async collect() {
      const [sweeps, write] = await Promise.all([read(), attempt(probeStore())]);
      this.set(Number(sweeps !== null && write.ok));
    },
  });
  for (const { name, help, labels, samples } of FLEET_GAUGES) {
    new Gauge({
      name: METRIC_PREFIX + name,
      help,
      labelNames: ['cluster', ...labels],
      registers: [registry],
      async collect() {
        const sweeps = await read();
        this.reset();
        // The replica may have started while the clock was ahead.
        startMs = Math.min(startMs, clock.nowMs());
        sweeps?.forEach((sweep, index) => {
          for (const [own, value] of samples(sweep, clock.nowMs(), startMs)) {
            if (value !== null) this.set({ cluster: clusters[index]?.name, ...own }, value);
          }
        });
      },
    });
  }
}
