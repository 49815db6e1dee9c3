import type { MemoryUser } from '../node/node-memory.ts';
import type { NodeForecast } from '../node/node-problem.ts';
import type { ProfileName } from '../node/profile.ts';
import type { KnownBug, SignalName } from '../node/symptom.ts';
import type { Component } from '../node/target.ts';
import {
  formatBytes,
  formatCount,
  formatDuration,
  MINUTE_MS,
  plural,
  SECOND_MS,
  truncate,
} from '../node/units.ts';

/** Marks a name from a profile or a cluster as code; it cannot close the mark itself. */
export function backticked(name: string, maxLength = 120): string {
  return `\`${truncate(name.replaceAll(/[`\s]+/g, ' '), maxLength)}\``;
}

/** `k8s.io/kubernetes/pkg/kubelet.(*podWorkers).startPodSync` as `podWorkers.startPodSync`. */
function shortSite(site: string): string {
  const local = site
    .slice(0, 2000)
    .replace(/\[.*\]/, '')
    .replace(/^.*\//, '');
  return local.replace(/^.*?\.\(\*?(\w+)\)/, '$1');
}

export function siteName(site: string): string {
  return backticked(shortSite(site));
}

export const SIGNAL_LABELS: Readonly<Record<SignalName, string>> = {
  heap: 'live heap',
  goroutines: 'goroutine count',
  fds: 'file descriptor count',
  rss: 'RSS',
};

export function levelText(signal: SignalName, value: number): string {
  return signal === 'heap' || signal === 'rss' ? formatBytes(value) : formatCount(value);
}

export function amountText(profile: ProfileName, amount: number): string {
  return profile === 'heap' ? formatBytes(amount) : plural(amount, 'goroutine');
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

/** The one wording of a forecast. Its range starts at zero where free memory was not measured. */
export function forecastText({ earliestSeconds, latestSeconds }: NodeForecast): string {
  return evictionsText(earliestSeconds * SECOND_MS, latestSeconds * SECOND_MS);
}

/** Lists of many nodes know only the earliest time. */
export function evictionsText(earliestMs: number, latestMs: number | null = null): string {
  if ((latestMs ?? earliestMs) < MINUTE_MS) return 'pod evictions at any moment';
  if (latestMs === null) return `pod evictions could start in about ${formatDuration(earliestMs)}`;
  return earliestMs <= 0
    ? `pod evictions within ${formatDuration(latestMs)}`
    : `pod evictions in ${durationRange(earliestMs, latestMs)}`;
}

/** "kubernetes#139823", or the catalogue's id where the report is not on GitHub. */
export function referenceOf({ id, url }: KnownBug): string {
  const upstream = /^https:\/\/github\.com\/[^/]+\/([^/]+)\/(?:issues|pull)\/(\d+)/.exec(url ?? '');
  return upstream ? `${upstream[1]}#${upstream[2]}` : id;
}

/** "a context leaks on every pod sync (kubernetes#139823)". */
export function bugName(bug: KnownBug): string {
  return `${bug.title} (${referenceOf(bug)})`;
}

export function userText({ name, bytes }: MemoryUser): string {
  return `${name.includes('/') ? backticked(name) : name} (${formatBytes(bytes)})`;
}

export function roughly(count: number): number {
  return Number(count.toPrecision(2));
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** The two commands with which someone who may read profiles gets a verdict from one. */
export function captureCommands(nodeName: string | null): string {
  const node = safeName(nodeName, 'NODE');
  return `\`kubelet-check capture ${node} ./${node}\`, then \`kubelet-check analyze ./${node}\``;
}

/** A name from a cluster for a command that someone may paste, or a placeholder if it is odd. */
export function safeName(name: string | null | undefined, placeholder: string): string {
  return name && /^[a-z\d][a-z\d.-]*$/.test(name) ? name : placeholder;
}

/** "the kubelet", "containerd" or "kube-system/kube-proxy-x7k2p". */
export function componentName({ noun, name }: Component): string {
  return name === undefined ? `the ${noun}` : truncate(name, 80);
}

/** The systemd unit of a runtime that a Node names. */
export function runtimeUnit(runtime: string | null | undefined): string {
  return runtime === 'cri-o' ? 'crio' : safeName(runtime, 'containerd');
}

/** For finding, on a node, memory that is outside its pods. */
export const HOST_COMMANDS = {
  processes: '`systemd-cgtop -m -n 1` and `ps -eo rss,pid,comm --sort=-rss | head`',
  cache: "`df -h -t tmpfs` and `grep -E 'Shmem|Active.file|SUnreclaim' /proc/meminfo`",
} as const;
