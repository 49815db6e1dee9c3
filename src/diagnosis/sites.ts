import { type Profile, sampleIndexOf } from '../profile/profile.ts';
import { KIB, MIB } from '../units.ts';
import { GOROUTINES, HEAP } from './signals.ts';
import { largest } from './statistics.ts';

/** What differs between judging a heap profile and a goroutine profile. */
export const PROFILES = {
  heap: {
    sampleType: 'inuse_space',
    signal: HEAP,
    perPod: MIB,
    base: 32 * MIB,
    minGrowth: 8 * MIB,
  },
  goroutine: { sampleType: 'goroutine', signal: GOROUTINES, perPod: 12, base: 300, minGrowth: 100 },
} as const;

export type ProfileName = keyof typeof PROFILES;
export const PROFILE_NAMES = ['heap', 'goroutine'] as const;

/** What one stack holds now: bytes, or goroutines. */
export interface Holding {
  /** Innermost first, without vendor prefixes or the Go runtime's innermost frames. */
  readonly stack: readonly string[];
  readonly amount: number;
  readonly objects: number;
}

export interface Site {
  readonly name: string;
  readonly amount: number;
}

export interface Holdings {
  readonly profile: ProfileName;
  readonly stacks: readonly Holding[];
  /** Largest first. */
  readonly sites: readonly Site[];
  readonly total: number;
  /** What one sample stands for; 0 where counts are exact. */
  readonly sampleSize: number;
}

export function holdingsOf(source: Profile, profile: ProfileName): Holdings | null {
  const amountAt = sampleIndexOf(source, PROFILES[profile].sampleType);
  if (amountAt === -1) return null;
  const objectsAt = sampleIndexOf(source, 'inuse_objects');
  const stacks = source.samples
    .filter(({ values }) => (values[amountAt] ?? 0) > 0)
    .map(({ stack, values }) => ({
      stack: tidy(stack),
      amount: values[amountAt] ?? 0,
      objects: values[objectsAt] ?? 0,
    }));
  return {
    profile,
    stacks,
    sites: sitesOf(stacks),
    total: amountOf(stacks),
    sampleSize: profile === 'heap' ? (source.period > 0 ? source.period : 512 * KIB) : 0,
  };
}

export function amountOf(items: readonly { readonly amount: number }[]): number {
  return items.reduce((total, { amount }) => total + amount, 0);
}

export function sitesOf(stacks: readonly Holding[]): Site[] {
  const amountByName = new Map<string, number>();
  for (const { stack, amount } of stacks) {
    const name = siteOf(stack);
    amountByName.set(name, (amountByName.get(name) ?? 0) + amount);
  }
  return [...amountByName]
    .map(([name, amount]) => ({ name, amount }))
    .sort((a, b) => b.amount - a.amount);
}

function tidy(stack: readonly string[]): string[] {
  const names = stack.map((name) => name.replace(/^(\S+\/)?vendor\/| \(inline\)$/g, ''));
  return names.slice(
    Math.max(
      0,
      names.findIndex((name) => !/^(internal\/)?runtime[./]/.test(name)),
    ),
  );
}

/** Kubernetes's types and general helpers, which allocate and wait on behalf of their callers. */
const PLUMBING =
  /^k8s\.io\/(api|utils|klog|component-base|apimachinery\/pkg\/(apis?|runtime|util\/(wait|runtime|sets)))[/.]/;
const GENERIC =
  /^(runtime|internal|sync|syscall|os|io|bufio|bytes|strings|context|time|reflect|crypto|encoding)[./]|^net\./;

export function isKubernetesCode(name: string): boolean {
  return name.startsWith('k8s.io/') && !PLUMBING.test(name);
}

export function isKubeletCode(name: string): boolean {
  return /^(k8s\.io\/(kubernetes\/(pkg|cmd)\/kubelet|cri-client)|github\.com\/google\/cadvisor)[./]/.test(
    name,
  );
}

/** The innermost frame that tells a reader where to look. */
export function siteOf(stack: readonly string[]): string {
  return (
    stack.find(isKubernetesCode) ??
    stack.find((name) => /^[^/.]+\.[^/]+\//.test(name) && !PLUMBING.test(name)) ??
    stack.find((name) => !GENERIC.test(name)) ??
    stack.at(-1) ??
    '<unknown>'
  );
}

/** Within this share of each other, two sites are taken for two faces of one leak. */
export const ALIKE = 2 / 3;

/** One held log stream parks a goroutine in fsnotify and one in the kubelet: the second is the news. */
export function mostTelling<T extends Site>(sites: readonly T[]): T | undefined {
  const top = largest(sites, ({ amount }) => amount);
  const alike = sites.filter(({ amount }) => amount >= ALIKE * (top?.amount ?? 0));
  return (
    largest(
      alike.filter(({ name }) => isKubernetesCode(name)),
      ({ amount }) => amount,
    ) ?? top
  );
}
