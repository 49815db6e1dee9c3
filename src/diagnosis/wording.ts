import { DAY_MS, formatBytes, formatDuration, plural, SECOND_MS, truncate } from '../units.ts';
import type { KnownLeak } from './catalogue.ts';
import type { Forecast } from './diagnosis.ts';
import type { Signal } from './signals.ts';
import type { ProfileName } from './sites.ts';

/** Marks a name from a profile or a cluster as code; it cannot close the mark itself. */
export function code(name: string): string {
  return `\`${truncate(name.replaceAll(/[`\s]+/g, ' '), 120)}\``;
}

/** `k8s.io/kubernetes/pkg/kubelet.(*podWorkers).startPodSync` as `podWorkers.startPodSync`. */
export function siteName(site: string): string {
  const local = site
    .slice(0, 2000)
    .replace(/\[.*\]/, '')
    .replace(/^.*\//, '');
  return code(local.replace(/^.*?\.\(\*?(\w+)\)/, '$1'));
}

export function amountText(profile: ProfileName, amount: number): string {
  return profile === 'heap' ? formatBytes(amount) : plural(amount, 'goroutine');
}

export function rateText(signal: Signal, perMs: number): string {
  return `${signal.format(perMs * DAY_MS)} a day`;
}

export function podsText(pods: number | null): string {
  return pods === null ? 'a full node' : plural(pods, 'pod');
}

/** "2 to 3 days", or "about 2 days" when both round alike. */
export function durationRange(fromMs: number, toMs: number): string {
  const [from, to] = [formatDuration(fromMs), formatDuration(toMs)];
  if (from === to) return `about ${to}`;
  const [amount, unit] = from.split(' ');
  return `${unit && to.includes(` ${unit}`) ? amount : from} to ${to}`;
}

/** Completes "pod evictions …". The range starts at zero where free memory was not measured. */
export function describeForecast({ earliestSeconds, latestSeconds }: Forecast): string {
  const [earliestMs, latestMs] = [earliestSeconds * SECOND_MS, latestSeconds * SECOND_MS];
  if (latestMs <= 0) return 'at any moment';
  return earliestMs <= 0
    ? `within ${formatDuration(latestMs)}`
    : `in ${durationRange(earliestMs, latestMs)}`;
}

/** "a context leaks on every pod sync (kubernetes#139823)". */
export function leakName({ id, title, url = '' }: KnownLeak): string {
  const upstream = /^https:\/\/github\.com\/[^/]+\/([^/]+)\/(?:issues|pull)\/(\d+)/.exec(url);
  return `${title} (${upstream ? `${upstream[1]}#${upstream[2]}` : id})`;
}

export function roughly(count: number): number {
  return Number(count.toPrecision(2));
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** The two commands with which someone who may read profiles gets a verdict from one. */
export function captureCommands(nodeName: string | null): string {
  const node = nodeName !== null && /^[a-z\d][a-z\d.-]*$/.test(nodeName) ? nodeName : 'NODE';
  return `\`kubelet-check capture ${node} ./${node}\`, then \`kubelet-check analyze ./${node}\``;
}
