import * as z from 'zod';
import builtIn from './known-leaks.json' with { type: 'json' };
import { UNCLASSIFIED } from '../node/diagnosis.ts';
import { ProblemError } from '../node/problem.ts';
import { parseQuantity } from '../node/quantity.ts';
import type { KnownBug } from '../node/symptom.ts';
import { type Component, COMPONENT_IDS } from '../node/target.ts';
import { compareVersions, parseVersion } from './version.ts';

const Text = z.string().trim().min(1).max(500);
/** Each is the start of a function's full name. */
const Frames = z.array(Text).min(1);

/** A number, or a Kubernetes quantity such as 8Mi. */
const Amount = z.preprocess(
  (value) => (typeof value === 'string' ? (parseQuantity(value.trim()) ?? value) : value),
  z.number('expected a number, or a quantity such as 8Mi').nonnegative(),
);

const WANT_VERSION = 'expected a full version such as v1.36.3';
const Version = z
  .string(WANT_VERSION)
  .refine((text) => parseVersion(text) !== null, WANT_VERSION)
  .transform((text) => text.trim().replace(/^v?/, 'v'));

const VersionRange = z
  .strictObject({
    from: Version.optional(),
    fixed: Version.optional(),
    /** Ends the range of a bug with no known fix, so that one report does not mark every later release. */
    lastSeen: Version.optional(),
    caveat: Text.optional(),
  })
  .refine(({ from, fixed }) => from ?? fixed, 'expected `from`, `fixed` or both')
  .refine(
    ({ from = '', fixed = '' }) => !(compareVersions(from, fixed) >= 0),
    'expected `fixed` to be later than `from`',
  )
  .refine(
    ({ from = '', lastSeen }) => lastSeen === undefined || compareVersions(from, lastSeen) <= 0,
    'expected a `from` that is no later than `lastSeen`',
  );

const Signature = z
  .strictObject({
    profile: z.enum(['heap', 'goroutine']),
    leaf: Frames.optional(),
    under: Frames,
    /** Bytes for a heap, else goroutines; so is `perPod`. */
    minimum: Amount.pipe(z.number().positive()),
    perPod: Amount.default(0),
    /** The least that one pod sync leaks, for a leak that grows with them. */
    bytesPerSync: z.number().positive().optional(),
    /** For a leak whose bytes lie mostly under innocent functions. */
    origin: z
      .strictObject({
        site: Text,
        object: Text,
        minShare: z.number().positive().max(1),
        bystanders: z.array(Text).default([]),
      })
      .optional(),
  })
  .refine(
    ({ profile, bytesPerSync, origin }) => profile === 'heap' || !(bytesPerSync ?? origin),
    '`bytesPerSync` and `origin` are for heap signatures',
  );

const KnownLeak = z
  .strictObject({
    id: z
      .string()
      .regex(/^[a-z\d][a-z\d-]{0,62}$/, 'expected lower-case letters, digits and hyphens')
      .refine((id) => id !== UNCLASSIFIED, 'this id is reserved'),
    title: Text,
    component: z.enum(COMPONENT_IDS).default('kubelet'),
    /** Which runtime or system pod it is in, such as "containerd" or "kube-proxy". */
    program: Text.optional(),
    url: z.url({ protocol: /^https?$/ }).optional(),
    versions: z.array(VersionRange).default([]),
    signature: Signature.optional(),
    /** What ends the leak, other than the upgrade that `versions` gives. */
    cure: Text.optional(),
    caveats: z.array(Text).default([]),
    restartHelps: z.boolean().optional(),
  })
  .refine(
    ({ signature, versions }) => signature ?? versions.length > 0,
    'expected a `signature`, `versions` or both',
  )
  .refine(
    ({ restartHelps, cure }) => restartHelps !== false || cure,
    'expected a `cure`, since a restart does not help',
  );

export type KnownLeak = z.infer<typeof KnownLeak>;
export type Signature = z.infer<typeof Signature>;
export type VersionRange = z.infer<typeof VersionRange>;
export type Catalogue = readonly KnownLeak[];

export const BUILT_IN_CATALOGUE: Catalogue = extendCatalogue([], builtIn);

/** Validates and adds entries. One with the id of an existing entry replaces it. */
export function extendCatalogue(catalogue: Catalogue, entries: unknown): Catalogue {
  if (!Array.isArray(entries)) throw invalid('it must be a list of entries');
  const added = new Map<string, KnownLeak>();
  for (const [index, entry] of entries.entries()) {
    const { data: leak, error } = KnownLeak.safeParse(entry);
    if (!leak) {
      const faults = error.issues.map(({ path, message }) =>
        path.length > 0 ? `\`${path.join('.')}\`: ${message}` : message,
      );
      throw invalid(`entry ${index + 1}, ${faults.slice(0, 3).join('; ')}`);
    }
    if (added.has(leak.id)) throw invalid(`entry ${index + 1} repeats the id \`${leak.id}\``);
    added.set(leak.id, leak);
  }
  return [...catalogue.filter(({ id }) => !added.has(id)), ...added.values()];
}

function invalid(fault: string): ProblemError {
  return new ProblemError({
    code: 'known-leaks-invalid',
    cause: `The list of known leaks is not valid: ${fault}.`,
    next: 'See docs/known-leaks.md for the format.',
  });
}

/** A range with no stated first version covers no version. */
export function affectedRange(leak: KnownLeak, version: string | null): VersionRange | null {
  if (version === null) return null;
  const covers = ({ from, fixed, lastSeen }: VersionRange): boolean =>
    from !== undefined &&
    compareVersions(version, from) >= 0 &&
    (fixed === undefined || compareVersions(version, fixed) < 0) &&
    (lastSeen === undefined || compareVersions(version, lastSeen) <= 0);
  return leak.versions.find(covers) ?? null;
}

export function isAffectedVersion(catalogue: Catalogue, version: string | null): boolean {
  return catalogue.some((leak) => affectedRange(leak, version) !== null);
}

/** The first version that is without all the leaks that this one has, and that have a fix. */
export function upgradeFor(catalogue: Catalogue, version: string | null): string | null {
  const fixes = catalogue.flatMap((leak) => affectedRange(leak, version)?.fixed ?? []);
  return fixes.sort(compareVersions).at(-1) ?? null;
}

export function entriesFor(
  catalogue: Catalogue,
  { id, name, family }: Pick<Component, 'id' | 'name' | 'family'>,
): Catalogue {
  const program = (family ?? name)?.split('/').at(-1);
  return catalogue.filter((leak) => leak.component === id && (leak.program ?? program) === program);
}

export function bugOf({ id, title, url }: KnownLeak): KnownBug {
  return { id, title, url: url ?? null };
}
