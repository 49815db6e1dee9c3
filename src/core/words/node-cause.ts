// The words for why a node is short of memory: in the first line, in figures, and as what to do.
import { SHORTAGE } from '../diagnosis/node/shortage-thresholds.ts';
import type { Holder, Holders, NodeCause } from '../node/node-cause.ts';
import {
  hasProblem,
  type NodeProblem,
  type ProblemOf,
  shortageAmong,
} from '../node/node-problem.ts';
import type { PodFacts } from '../node/pod-facts.ts';
import { blamedOf, type NodeBrief, type NodeReport } from '../node/report.ts';
import { stemOf } from '../node/system-pods.ts';
import { formatBytes, formatPercent, plural, truncate } from '../node/units.ts';
import { backticked, capitalised, forecastText, HOST_COMMANDS, runtimeUnit } from './phrases.ts';
import { runtimeRemedy } from './remedies.ts';

/** As a subject, and as a table's row. A holder's own name takes their place where `isNamed`. */
const NAMES: Readonly<Record<Holder['kind'], readonly [subject: string, row: string]>> = {
  kubelet: ['the kubelet', 'kubelet'],
  runtime: ['the container runtime', 'runtime, shims'],
  pod: ['a pod', 'a pod'],
  workloads: ['many pods together', 'other pods'],
  host: ['a host process', 'host processes'],
  tmpfs: ['tmpfs', 'tmpfs'],
  kernel: ['the kernel', 'kernel'],
  cache: ['cache', 'cache in use'],
  reservation: ['too small a reservation', 'daemons'],
  unaccounted: ['memory that is not accounted for', 'not accounted'],
};

function ownName({ kind, name }: Holder): string | null {
  if (name === null || kind === 'workloads') return null;
  return kind === 'kernel' ? `the kernel's ${name}` : name;
}

export function causeName(cause: NodeCause): string {
  if (cause.mayBeRuntime) return 'a host process or the runtime';
  return truncate(ownName(cause) ?? NAMES[cause.kind][0], 80);
}

/** The first line's clause for a node's shortage and its cause; null without both. */
export function shortageClause(node: NodeBrief): string | null {
  const { cause } = node;
  const shortage = shortageAmong(node.problems);
  if (!cause || !shortage) return null;
  const who = (blamedOf(node)?.leak ? 'a leak in ' : '') + causeName(cause);
  const are = cause.kind === 'workloads' ? 'are' : 'is';
  switch (shortage.code) {
    case 'filling':
      return `${who} ${are} filling the node: ${growthText(shortage)}`;
    case 'pods-evicted':
      return `${who} filled the node, and ${evictedClause(shortage, cause)}`;
    case 'oom-killed':
      return `${who} filled the node, and ${shortage.pod === cause.name ? '' : `${truncate(shortage.pod, 80)} `}was OOM-killed`;
    case 'nearly-full':
      return `the node is ${formatPercent(shortage.usedShare)} full, ${cause.kind === 'cache' ? 'but only with cache' : `because of ${who}`}`;
    case 'large-holder':
      return `${who} holds ${formatBytes(cause.bytes)}`;
    default:
      return `the node is short of memory, because of ${who}`;
  }
}

function wasEvicted({ pods, count }: ProblemOf<'pods-evicted'>, cause: NodeCause): boolean {
  return (
    cause.kind === 'pod' &&
    (pods.includes(cause.name ?? '') || (!!cause.isGone && count > pods.length))
  );
}

function evictedClause(problem: ProblemOf<'pods-evicted'>, cause: NodeCause): string {
  const { count, pods } = problem;
  if (wasEvicted(problem, cause))
    return `was evicted${count > 1 ? ` with ${plural(count - 1, 'other pod')}` : ''}`;
  return count === 1
    ? `${truncate(pods[0] ?? 'a pod', 80)} was evicted`
    : `${plural(count, 'pod')} were evicted`;
}

export function growthText({ growth }: ProblemOf<'filling' | 'nearly-full'>): string {
  return growth ? forecastText(growth) : '';
}

/** Whether the shortage has cost a pod, so that its figures are from before that. */
export function isPast(problems: readonly NodeProblem[]): boolean {
  return ['pods-evicted', 'oom-killed'].includes(shortageAmong(problems)?.code ?? '');
}

/** A kubelet reports pressure for five minutes after it has ended. */
export function recoveryText({ memory, problems }: NodeReport): string {
  const { availableBytes, capacityBytes } = memory;
  const hasRoom = (availableBytes ?? 0) > (1 - SHORTAGE.fullShare) * (capacityBytes ?? Infinity);
  if (!hasRoom || !isPast(problems) || hasProblem(problems, 'nearly-full')) return '';
  return `It has room again: ${formatBytes(availableBytes ?? 0)}.`;
}

/** For a node that looks nearly full to `free` or a dashboard, and is not. */
export function cacheText({ memory }: NodeReport): string {
  const { availableBytes, capacityBytes, cacheBytes } = memory;
  if (!availableBytes || !capacityBytes || !cacheBytes) return '';
  const share = Math.min(1, 1 - (availableBytes - cacheBytes) / capacityBytes);
  if (share < SHORTAGE.fullShare) return '';
  return `The node looks ${formatPercent(share)} full, but only with cache: ${formatBytes(availableBytes)} is available.`;
}

/** The cause in figures. After an eviction they are those from just before it. */
export function causeText(cause: NodeCause, { memory, problems }: NodeReport): string {
  const { kind, name, bytes, reservedBytes = 0 } = cause;
  const was = isPast(problems);
  const amount =
    formatBytes(bytes) + (memory.capacityBytes ? ` of ${formatBytes(memory.capacityBytes)}` : '');
  switch (kind) {
    case 'reservation':
      return `The pods keep to their requests, but all else needs ${formatBytes(bytes)} and ${reservedBytes > 0 ? `only ${formatBytes(reservedBytes)}` : 'nothing'} is reserved for it.`;
    case 'cache':
      return `${amount} is files in use, which the kernel can drop but the kubelet counts as used.`;
    case 'workloads':
      return `The pods ${was ? 'held' : 'hold'} ${amount}, and no single pod explains it.`;
    default: {
      const own = kind === 'kernel' ? null : name;
      const who = own
        ? backticked(own)
        : capitalised(kind === 'kernel' ? 'the kernel' : causeName(cause));
      return `${who} ${was ? 'held' : 'holds'} ${amount}${boundsText(cause.pod ?? {})}.`;
    }
  }
}

function boundsText({ requestBytes, limitBytes }: PodFacts): string {
  if (requestBytes === 0 && limitBytes === null) return ', with no request or limit';
  const bound = (noun: string, bytes: number | null | undefined): string[] =>
    bytes === undefined ? [] : [bytes ? `a ${noun} of ${formatBytes(bytes)}` : `no ${noun}`];
  const known = [...bound('request', requestBytes), ...bound('limit', limitBytes)];
  return known.length === 0 ? '' : `, with ${known.join(' and ')}`;
}

/** Whether the evicted pods were to blame, which decides who must act. */
export function victimsText(problem: NodeProblem, cause: NodeCause | null): string {
  if (problem.code !== 'pods-evicted' || problem.isNotForMemory) return '';
  if (!cause) return 'What had filled the node was not measured in time.';
  if (cause.kind === 'workloads' || cause.kind === 'reservation') return '';
  const victims = problem.count - Number(wasEvicted(problem, cause));
  const others = victims < problem.count ? 'other' : 'evicted';
  if (victims === 0) return '';
  return victims === 1 ? `The ${others} pod was a victim.` : `The ${others} pods were victims.`;
}

/** A pod that was deleted before its owner was read has only its name to tell of that. */
function workloadText({ name, pod, isGone }: NodeCause): string {
  const [kind, workload] = pod?.workload?.split(' ') ?? [];
  if (workload) return `${kind} ${backticked(workload)}`;
  const stem = stemOf(name ?? '');
  return isGone && stem !== name ? `the workload ${backticked(stem)}` : backticked(name ?? '');
}

/** What to do about a cause that is no leak. */
export function causeAdvice(cause: NodeCause): string {
  const { kind, name, pod = {} } = cause;
  const noRestart = 'Restarting the kubelet would not help.';
  switch (kind) {
    case 'pod':
      return pod.limitBytes
        ? `Raise the memory request of ${workloadText(cause)} to what it uses, or lower its limit. ${noRestart}`
        : `Set a memory limit on ${workloadText(cause)}. ${noRestart}`;
    case 'workloads':
      return `Give the pods memory requests that match their use, so that fewer land here. ${noRestart}`;
    case 'reservation':
      return `Raise \`kubeReserved\` and \`systemReserved\`: \`reservations\` gives the figures. ${noRestart}`;
    case 'kubelet':
      return 'No leak is shown yet. Restart the kubelet if the node needs the memory now.';
    case 'runtime':
      return runtimeRemedy(runtimeUnit(/crio|cri-o|conmon/.test(name ?? '') ? 'crio' : null));
    case 'host':
      return `${name ? `Limit or restart ${backticked(name)} on the node` : `Find it on the node with ${HOST_COMMANDS.processes}`}. ${noRestart}`;
    case 'tmpfs':
      return `Find the files on the node with \`df -h -t tmpfs\`, and delete them. ${noRestart}`;
    case 'kernel':
      return `${name ? "Look that name up with your kernel's version" : 'On the node, `slabtop -o -s c` says what holds it'}. Only a reboot is sure to free it.`;
    case 'cache':
      return 'Nothing leaks. If pods are evicted for it, give those that use many files a memory limit.';
    case 'unaccounted':
      return `On the node, run ${name ? '`ps -eo rss,comm,cgroup --sort=-rss | head` for its pod or unit' : HOST_COMMANDS.cache}. ${noRestart}`;
  }
}

/** The largest few, and the cause. Rows are narrow enough for a phone. */
export function holderRows(
  { rows }: Holders,
  max: number,
): (Holder & { readonly label: string })[] {
  const weight = ({ bytes, changeBytes = 0 }: Holder): number =>
    bytes + 4 * Math.max(0, changeBytes);
  const shown = new Set(rows.toSorted((a, b) => weight(b) - weight(a)).slice(0, max));
  return rows
    .filter((row) => shown.has(row))
    .map((row) => ({
      ...row,
      label: truncate((row.kind === 'kernel' ? null : ownName(row)) ?? NAMES[row.kind][1], 24),
    }));
}
