import { Counter, Gauge, Registry, collectDefaultMetrics } from 'prom-client';
import type { Verdict } from '../../core/node/diagnosis.ts';
import type { Cluster } from '../kube/cluster.ts';

export interface MetricsOptions {
  readonly clusters: readonly Pick<Cluster, 'name'>[];
  readonly slackConnected: () => boolean;
}

export interface Metrics {
  readonly registry: Registry;
  readonly countVerdict: (cluster: string, verdict: Verdict) => void;
  countRestart(clusterName: string, outcome: string): void;
  readonly countWebhookAlerts: (outcome: string, alerts: number) => void;
}

export const METRIC_PREFIX = 'kubelet_check_';

export function createMetrics(options: MetricsOptions): Metrics {
  const registry = new Registry();
  const registers = [registry];
  collectDefaultMetrics({ register: registry });
  const checks = new Counter({
    name: `${METRIC_PREFIX}checks_total`,
    help: 'Diagnoses that people asked this replica for.',
    labelNames: ['cluster', 'verdict'],
    registers,
  });
  const restarts = new Counter({
    name: `${METRIC_PREFIX}restarts_total`,
    help: 'Restart requests that this replica has brought to an end.',
    labelNames: ['cluster', 'outcome'],
    registers,
  });
  const webhookAlerts = new Counter({
    name: `${METRIC_PREFIX}webhook_alerts_total`,
    help: 'Alerts from webhooks that this replica has placed on a node, or the reason why not.',
    labelNames: ['outcome'],
    registers,
  });
  // increase() does not see the step with which a series first appears.
  for (const { name: cluster } of options.clusters) {
    for (const outcome of ['restarted', 'failed']) restarts.inc({ cluster, outcome }, 0);
  }
  new Gauge({
    name: `${METRIC_PREFIX}slack_connected`,
    help: 'Whether this replica can hear Slack.',
    registers,
    collect() {
      this.set(Number(options.slackConnected()));
    },
  });
  return {
    registry,
    countVerdict: (cluster, verdict) => checks.inc({ cluster, verdict }),
    countRestart: (cluster, outcome) => restarts.inc({ cluster, outcome }),
    countWebhookAlerts: (outcome, alerts) => webhookAlerts.inc({ outcome }, alerts),
  };
}
