import { maxBy } from 'es-toolkit/array';
import { type Profile, type ProfileName, sampleIndexOf } from '../node/profile.ts';
import { KIB } from '../node/units.ts';
import { isThirdParty, plainName } from '../profile/function-names.ts';
import type { CodeSpec, ComponentSpec, ProfileNorms } from './components/spec.ts';

/** For each kind of profile: the samples to read, and the metric that counts the same thing. */
export const PROFILES = {
  heap: { sampleType: 'inuse_space', signal: 'heap' },
  goroutine: { sampleType: 'goroutine', signal: 'goroutines' },
} as const;

/** Go's default: it samples one allocation in this many bytes. */
const DEFAULT_SAMPLE_BYTES = 512 * KIB;

/** What one stack holds now: bytes, or goroutines. */
export interface Holding {
  /** Innermost first, without vendor prefixes or the Go runtime's innermost frames. */
  readonly stack: readonly string[];
  readonly amount: number;
  readonly objects: number;
}

/** A function to blame, with all that the stacks through it hold. */
export interface Site {
  readonly name: string;
  readonly amount: number;
}

export interface Holdings {
  readonly profile: ProfileName;
  readonly norms: ProfileNorms;
  readonly stacks: readonly Holding[];
  /** Largest first. */
  readonly sites: readonly Site[];
  readonly total: number;
  /** What one sample stands for; 0 where counts are exact. */
  readonly sampleSize: number;
}

export function holdingsOf(
  spec: ComponentSpec,
  source: Profile,
  profile: ProfileName,
): Holdings | null {
  const norms = spec.profiles[profile];
  const amountAt = sampleIndexOf(source, PROFILES[profile].sampleType);
  if (!norms || amountAt === -1) return null;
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
    norms,
    stacks,
    sites: sitesOf(spec.code, stacks),
    total: amountOf(stacks),
    sampleSize: profile === 'heap' ? (source.period > 0 ? source.period : DEFAULT_SAMPLE_BYTES) : 0,
  };
}

export function amountOf(items: readonly { readonly amount: number }[]): number {
  return items.reduce((total, { amount }) => total + amount, 0);
}

export function sitesOf(code: CodeSpec, stacks: readonly Holding[]): Site[] {
  const amountByName = new Map<string, number>();
  for (const { stack, amount } of stacks) {
    const name = siteOf(code, stack);
    amountByName.set(name, (amountByName.get(name) ?? 0) + amount);
  }
  return [...amountByName]
    .map(([name, amount]) => ({ name, amount }))
    .sort((a, b) => b.amount - a.amount);
}

function tidy(stack: readonly string[]): string[] {
  const names = stack.map(plainName);
  return names.slice(
    Math.max(
      0,
      names.findIndex((name) => !/^(internal\/)?runtime[./]/.test(name)),
    ),
  );
}

const GENERIC =
  /^(runtime|internal|sync|syscall|os|io|bufio|bytes|strings|context|time|reflect|crypto|encoding)[./]|^net\./;

export function isProjectCode({ project, helpers }: CodeSpec, name: string): boolean {
  return project.test(name) && !helpers.test(name);
}

/** The innermost frame that tells a reader where to look. */
export function siteOf(code: CodeSpec, stack: readonly string[]): string {
  return (
    stack.find((name) => isProjectCode(code, name)) ??
    stack.find((name) => isThirdParty(name) && !code.helpers.test(name)) ??
    stack.find((name) => !GENERIC.test(name)) ??
    stack.at(-1) ??
    '<unknown>'
  );
}

/** Two sites whose amounts are within this ratio are taken to belong to one leak. */
export const ALIKE = 2 / 3;

/**
 * The largest site, or one of the project's own that is nearly as large. A held log stream parks one
 * goroutine in fsnotify and one in Kubernetes, and only the second says what it is for.
 */
export function mostTelling<T extends Site>(code: CodeSpec, sites: readonly T[]): T | undefined {
  const top = maxBy(sites, ({ amount }) => amount);
  const alike = sites.filter(({ amount }) => amount >= ALIKE * (top?.amount ?? 0));
  return (
    maxBy(
      alike.filter(({ name }) => isProjectCode(code, name)),
      ({ amount }) => amount,
    ) ?? top
  );
}
