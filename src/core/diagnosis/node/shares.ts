// Who holds what on a node, as far as its figures tell them apart.
import { maxBy } from 'es-toolkit/array';
import { sum } from 'es-toolkit/math';
import type { Account } from '../../node/account.ts';
import type { HostMemory } from '../../node/host-memory.ts';
import type { CauseKind, Holder, NodeCause } from '../../node/node-cause.ts';
import { platformOf } from '../../node/platform.ts';
import type { Snapshot } from '../../node/snapshot.ts';
import { hostOf, podsIn, usedIn } from './room.ts';
import { BLAME } from './shortage-thresholds.ts';

/** What an account can divide a node into. `workloads` are all pods, so it overlaps each `pod`. */
type Part = 'kubelet' | 'runtime' | 'pod' | 'workloads' | 'host' | 'unaccounted';

/** A holder, with the part under which earlier accounts know it. The kernel's memory is in none. */
export interface Share extends NodeCause {
  readonly part: Part | null;
  readonly startMs?: number | null;
}

/** A daemon is held to its anonymous memory: its cgroup is also charged for the files that it wrote. */
function sizesIn(account: Account): Record<Exclude<Part, 'pod'>, number> {
  const { bytes } = account;
  const kubelet = account.kubeletAnonymousBytes ?? bytes.kubelet ?? 0;
  const runtime = account.runtimeAnonymousBytes ?? bytes.runtime ?? 0;
  const [workloads, host] = [podsIn(account), account.restAnonymousBytes ?? 0];
  const unaccounted = Math.max(0, usedIn(account) - kubelet - runtime - workloads - host);
  return { kubelet, runtime, workloads, host, unaccounted };
}

/** What a holder had in another account. */
export function sizeIn(account: Account, { part, kind, name, bytes, startMs }: Share): number {
  if (part === null) return bytes;
  // As tmpfs grows the kernel drops files, and the two together hardly change.
  if (kind === 'tmpfs')
    return Math.min(sizesIn(account).unaccounted, account.tmpfsBytes ?? Infinity);
  if (part !== 'pod') return sizesIn(account)[part];
  const { largest = [] } = account;
  const listed = largest.find((pod) => pod.name === name);
  if (listed) return listed.bytes;
  if ((startMs ?? 0) > account.atMs) return 0;
  // A pod that is not listed was smaller than each that is, and had at most what they left.
  const sizes = largest.map((pod) => pod.bytes);
  return Math.min(bytes, ...sizes, Math.max(0, podsIn(account) - sum(sizes)));
}

export function sharesIn(account: Account, snapshot: Snapshot): Share[] {
  const { largest = [] } = account;
  const { node } = snapshot;
  const host = hostOf(snapshot);
  const sizes = sizesIn(account);
  const share = (part: keyof typeof sizes, more: Partial<NodeCause>): Share => ({
    part,
    kind: part,
    name: null,
    bytes: sizes[part],
    ...more,
  });
  const hasRuntime = account.bytes.runtime !== null;
  const isK3s = !!node && platformOf(node) === 'k3s';
  const outside = largestOf(host, hasRuntime ? ['host'] : ['host', 'runtime'], sizes.host);
  // Where the summary does not give the host's anonymous memory, its processes are in the rest.
  const inRest =
    account.restAnonymousBytes === null ? largestOf(host, ['host'], sizes.unaccounted) : undefined;
  return [
    share('kubelet', isK3s ? { name: 'k3s' } : {}),
    share(
      'runtime',
      largestOf(host, ['runtime'], sizes.runtime) ?? { name: node?.runtime?.name ?? null },
    ),
    share('workloads', {}),
    share('host', outside ?? (hasRuntime || isK3s ? {} : { mayBeRuntime: true })),
    share('unaccounted', inRest ?? restOf(account, sizes.unaccounted)),
    ...kernelIn(host),
    ...largest.map(({ facts, ...pod }): Share => ({
      ...pod,
      part: 'pod',
      kind: 'pod',
      pod: facts,
    })),
  ];
}

/** For files that tell of the host and have no account. */
export function sharesOfHost(host: HostMemory): Share[] {
  const named = (host.holders ?? []).filter(({ kind }) => kind !== 'kernel');
  const tmpfs: Holder = { kind: 'tmpfs', name: null, bytes: host.tmpfsBytes ?? 0 };
  return [...[...named, tmpfs].map((holder) => ({ ...holder, part: null })), ...kernelIn(host)];
}

function kernelIn(host: HostMemory): Share[] {
  const caches = (host.holders ?? []).filter(({ kind }) => kind === 'kernel');
  const bytes = host.kernelBytes ?? sum(caches.map((cache) => cache.bytes));
  const name = largestOf(host, ['kernel'], bytes)?.name ?? null;
  return bytes > 0 ? [{ part: null, kind: 'kernel', name, bytes }] : [];
}

/** What an inspection found to hold a good part of these bytes. */
function largestOf(
  { holders = [] }: HostMemory,
  kinds: readonly CauseKind[],
  bytes: number,
): Pick<Holder, 'kind' | 'name'> | undefined {
  const largest = maxBy(
    // One that no longer fits in them has shrunk or ended since.
    holders.filter((holder) => kinds.includes(holder.kind) && holder.bytes <= 2 * bytes),
    (holder) => holder.bytes,
  );
  const isLeading = largest && largest.bytes >= BLAME.leadingShare * bytes;
  return isLeading ? { kind: largest.kind, name: largest.name } : undefined;
}

/** A working set that is not anonymous is tmpfs or files in use, and only the size of tmpfs says which. */
function restOf({ tmpfsBytes, restAnonymousBytes }: Account, bytes: number): Partial<Holder> {
  if (tmpfsBytes === undefined) return {};
  if (tmpfsBytes >= bytes / 2) return { kind: 'tmpfs', bytes: Math.min(bytes, tmpfsBytes) };
  return restAnonymousBytes === null ? {} : { kind: 'cache' };
}

export function isOfPods({ kind }: Holder): boolean {
  return kind === 'pod' || kind === 'workloads';
}

export interface Scored {
  readonly share: Share;
  readonly score: number;
}

/** The highest score. The pods count together, unless one of them stands out. */
export function leaderOf(all: readonly Scored[]): Scored | undefined {
  const ranked = all.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score);
  const pods = ranked.filter(({ share }) => share.kind === 'pod');
  const [first, second] = pods;
  const together = all.find(({ share }) => share.kind === 'workloads');
  const score = Math.max(together?.score ?? 0, sum(pods.map((pod) => pod.score)));
  const standsOut =
    first &&
    first.score >= Math.max(BLAME.leadingShare * score, BLAME.overNextPod * (second?.score ?? 0));
  const ofPods = standsOut || !together ? first : { ...together, score };
  const candidates = [
    ...(ofPods?.score ? [ofPods] : []),
    ...ranked.filter(({ share }) => !isOfPods(share)),
  ];
  return maxBy(candidates, (each) => each.score);
}
