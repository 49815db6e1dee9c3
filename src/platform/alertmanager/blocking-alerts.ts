import * as z from 'zod';
import { isAmongNames } from '../../core/node/alert-labels.ts';
import { messageOf } from '../../core/node/problem.ts';
import { parseJson } from '../../core/node/text.ts';
import { formatDuration, MIB, SECOND_MS, truncate } from '../../core/node/units.ts';
import type { ClusterConfig } from '../config/types.ts';
import { type CheckResult, fail, ok, warn } from '../system/check-result.ts';
import { send } from '../system/http.ts';
import { type Blockers, describeBlockers } from './blockers.ts';

const TIMEOUT_MS = 5 * SECOND_MS;
const MAX_BYTES = 8 * MIB;

const Alerts = z.array(z.object({ labels: z.record(z.string(), z.string()) }));

type Settings = Pick<
  ClusterConfig,
  | 'ALERTMANAGER_URL'
  | 'RESTART_BLOCKING_ALERTS'
  | 'PROMETHEUS_CLUSTER_LABEL'
  | 'ALERT_CLUSTER_NAMES'
>;

/** What Alertmanager has against restarts in a cluster; null if nothing. It never fails. */
export async function askForBlockers(
  cluster: string,
  settings: Settings,
): Promise<Blockers | null> {
  const { ALERTMANAGER_URL: address, RESTART_BLOCKING_ALERTS: names } = settings;
  if (address === null || names.length === 0) return null;
  const url = new URL(address);
  url.pathname = `${url.pathname.replace(/(\/api\/v2)?\/*$/, '')}/api/v2/alerts`;
  // Only a silence is a person's word that an alert does not matter. An inhibited one still counts.
  url.searchParams.set('silenced', 'false');
  url.searchParams.set('filter', `alertname=~"${names.join('|')}"`);
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  try {
    const { status, body } = await send(url, { signal, maxBytes: MAX_BYTES });
    if (status !== 200) return { unasked: `${url.host} answers with HTTP ${status}` };
    const alerts = Alerts.safeParse(parseJson(body.toString())).data;
    if (!alerts) return { unasked: `the answer of ${url.host} is not a list of alerts` };
    const label = settings.PROMETHEUS_CLUSTER_LABEL;
    const ownNames = [cluster, ...settings.ALERT_CLUSTER_NAMES];
    const ours = alerts.filter(
      ({ labels }) => !label || isAmongNames(labels[label] ?? cluster, ownNames),
    );
    const firing = names.filter((name) => ours.some(({ labels }) => labels.alertname === name));
    return firing.length > 0 ? { firing } : null;
  } catch (error) {
    const why = signal.aborted ? `no answer in ${formatDuration(TIMEOUT_MS)}` : messageOf(error);
    return { unasked: `${url.host}: ${truncate(why, 120)}` };
  }
}

/** For `doctor`. */
export async function checkBlockers(cluster: string, settings: Settings): Promise<CheckResult[]> {
  if (settings.RESTART_BLOCKING_ALERTS.length === 0) return [];
  const blockers = await askForBlockers(cluster, settings);
  if (!blockers) return [ok('Alertmanager answers, and no blocking alert is firing.')];
  const held = `Restarts are held: ${describeBlockers(blockers)}.`;
  return 'firing' in blockers
    ? [warn(held, 'They go on once that is resolved or silenced.')]
    : [fail(held, 'Check ALERTMANAGER_URL, and any NetworkPolicy in front of Alertmanager.')];
}
