import { sumBy } from 'es-toolkit/math';
import { type Profile, sampleIndexOf } from '../node/profile.ts';
import { MIB, formatCount } from '../node/units.ts';
import { tooLarge } from './refusals.ts';

// A profile of a few kilobytes can describe gigabytes, so its size alone does not bound its cost.

/** Go cuts a goroutine dump off at this size. A recorded kubelet's heap is 8 MiB as text. */
export const MAX_FILE_BYTES = 64 * MIB;
/** Inflated. A recorded kubelet's heap is 0.3 MiB. */
export const MAX_PROTOBUF_BYTES = 8 * MIB;
/** Longer function names are cut, since patterns are run on them. */
export const MAX_NAME_LENGTH = 4096;

const LIMITS = {
  /** Profiles or printed tables, one after another in one text. */
  profiles: 100,
  /** A process in a crash loop leaves one in its log every few seconds. */
  dumps: 20_000,
  'sample records': 50_000,
  /** Samples, labels, locations, lines, functions and strings. */
  records: 400_000,
  values: 400_000,
  frames: 1_000_000,
  /** Every frame counts its name, because a copy for another process spells each one out. */
  'characters of function names': 100_000_000,
  'frames in use': 150_000,
  'characters of function names in use': 15_000_000,
} as const;

type Counted = keyof typeof LIMITS;

/** Counts what one profile holds, and throws as soon as that is more than the process can afford. */
export class Tally {
  readonly #left: Record<Counted, number> = { ...LIMITS };

  add(what: Counted, amount = 1): void {
    this.#left[what] -= amount;
    if (this.#left[what] < 0) throw tooLarge(`${formatCount(LIMITS[what])} ${what}`);
  }

  addFrames(names: readonly string[]): void {
    this.add('frames', names.length);
    this.add('characters of function names', lengthOf(names));
  }
}

/**
 * For a profile that is judged on the bot's event loop. That reads only the stacks that hold
 * something now, which in a real heap are a small part of all that ever allocated.
 */
export function checkStacksInUse(profile: Profile): void {
  const tally = new Tally();
  const columns = ['inuse_space', 'goroutine'].map((name) => sampleIndexOf(profile, name));
  for (const { stack, values } of profile.samples) {
    if (columns.every((column) => !values[column])) continue;
    tally.add('frames in use', stack.length);
    tally.add('characters of function names in use', lengthOf(stack));
  }
}

function lengthOf(names: readonly string[]): number {
  return sumBy(names, (name) => name.length);
}
