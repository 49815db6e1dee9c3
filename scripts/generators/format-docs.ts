import { toCsv } from '../../src/features/nodes/views/csv.ts';
import { type FleetGaugeParts, registerFleetGauges } from '../../src/features/sweep/metrics.ts';
import { createMetrics, METRIC_PREFIX } from '../../src/platform/http/metrics.ts';
import { ACTIONS } from '../../src/platform/slack/views/action-ids.ts';
import { AUDIT_EVENTS } from '../../src/platform/store/audit-entry.ts';
import { table, withTables } from './threshold-docs.ts';

const names = (list: readonly string[]) => list.map((name) => `\`${name}\``).join(', ');

function metricsTable() {
  const { registry } = createMetrics({ clusters: [], slackConnected: () => false });
  // Nothing is scraped, so the gauges need no store.
  registerFleetGauges(registry, {
    sweepIntervalMs: 0,
    clock: { nowMs: () => 0 },
  } as FleetGaugeParts);
  const metrics: { name: string; help: string; labelNames?: string[] }[] =
    registry.getMetricsAsArray();
  const rows = metrics
    .filter(({ name }) => name.startsWith(METRIC_PREFIX))
    .toSorted((a, b) => (a.name < b.name ? -1 : 1))
    .map(({ name, labelNames = [], help }) => [names([name]), names(labelNames), help]);
  return table(['Metric', 'Labels', 'Meaning'], rows);
}

export const formatsPage = (page: string) =>
  withTables(page, {
    columns: () => names(toCsv([]).match(/\w+/g) ?? []),
    metrics: metricsTable,
    events: () => names(AUDIT_EVENTS),
    buttons: () => names(Object.values(ACTIONS)),
  });
