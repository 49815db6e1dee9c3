import type { FunctionRow } from '../node/function-table.ts';
import { ProblemError } from '../node/problem.ts';
import { type Profile, type Sample, sampleIndexOf, type SampleType } from '../node/profile.ts';

export interface Top {
  /** With a base, the sum of the changes' sizes whatever their signs, as pprof has it. */
  readonly total: number;
  /** Every function, largest `flat` first. */
  readonly rows: readonly FunctionRow[];
}

export interface TopOptions {
  /** A sample type's name or position. */
  readonly sampleIndex?: string;
  /** An earlier profile to subtract. */
  readonly base?: Profile;
}

interface Weighted {
  readonly stack: readonly string[];
  value: number;
}

/** What `go tool pprof -top` shows, unrounded and uncut. */
export function top(profile: Profile, { sampleIndex, base }: TopOptions = {}): Top {
  const type = sampleTypeOf(profile, sampleIndex);
  const samples = base ? subtract(profile, base, type) : weigh(profile, type);
  const rowByName = new Map<string, { name: string; flat: number; cum: number }>();
  let total = 0;
  for (const { stack, value } of samples) {
    if (value === 0) continue;
    total += Math.abs(value);
    // A recursive function counts once a sample.
    for (const name of new Set(stack)) {
      const row = rowByName.get(name) ?? { name, flat: 0, cum: 0 };
      row.cum += value;
      if (name === stack[0]) row.flat += value;
      rowByName.set(name, row);
    }
  }
  const rows = [...rowByName.values()].filter(({ flat, cum }) => flat !== 0 || cum !== 0);
  return { total, rows: rows.sort(byFlatThenName) };
}

export function sampleTypeOf(profile: Profile, sampleIndex: string | undefined): SampleType {
  const wanted = sampleIndex ?? String(profile.defaultSampleIndex);
  const index = /^\d+$/.test(wanted) ? Number(wanted) : sampleIndexOf(profile, wanted);
  const type = profile.sampleTypes[index];
  if (type) return type;
  throw new ProblemError({
    code: 'no-such-sample-type',
    cause: `The profile has no sample type \`${wanted}\`.`,
    next: `Choose one of ${profile.sampleTypes.map(({ name }) => `\`${name}\``).join(', ')}.`,
  });
}

function byFlatThenName(a: FunctionRow, b: FunctionRow): number {
  return Math.abs(b.flat) - Math.abs(a.flat) || (a.name < b.name ? -1 : 1);
}

function weigh(profile: Profile, type: SampleType): (Weighted & Pick<Sample, 'identity'>)[] {
  const index = profile.sampleTypes.indexOf(type);
  const visible = visibleFrames(profile);
  return profile.samples.map(({ stack, values, identity }) => ({
    stack: visible(stack),
    value: values[index] ?? 0,
    identity,
  }));
}

function subtract(profile: Profile, base: Profile, type: SampleType): Weighted[] {
  const baseType = base.sampleTypes.find(
    ({ name, unit }) => name === type.name && unit === type.unit,
  );
  if (!baseType) {
    throw new ProblemError({
      code: 'base-mismatch',
      cause: `The base profile has no \`${type.name}\` in ${type.unit}, so it cannot be subtracted.`,
      next: 'Give an earlier profile of the same kind.',
    });
  }
  const negated = weigh(base, baseType).map((sample) => ({ ...sample, value: -sample.value }));
  const samples = [...weigh(profile, type), ...negated];
  const exact = samples.every(({ identity }) => identity !== undefined);
  const merged = new Map<string, Weighted>();
  for (const { stack, value, identity } of samples) {
    const key = `${exact ? identity : ''}\n${stack.join('\n')}`;
    const sum = merged.get(key) ?? { stack, value: 0 };
    sum.value += value;
    merged.set(key, sum);
  }
  return [...merged.values()];
}

/** pprof cuts a stack at the outermost hidden frame, but for a run of them at its very root. */
function visibleFrames({ hiddenFrames }: Profile): (stack: readonly string[]) => readonly string[] {
  const drop = wholeName(hiddenFrames?.drop);
  if (!drop) return (stack) => stack;
  const keep = wholeName(hiddenFrames?.keep);
  const isHidden = (frame: string): boolean => {
    const name = frame.replace(/^\./, '').replace(/(?<!operator)\((?!anonymous namespace\)).*/, '');
    return drop.test(name) && !keep?.test(name);
  };
  return (stack) => {
    const root = stack.findLastIndex((frame) => !isHidden(frame));
    return stack.slice(stack.findLastIndex((frame, at) => at < root && isHidden(frame)) + 1);
  };
}

function wholeName(pattern: string | undefined): RegExp | null {
  try {
    return pattern ? new RegExp(`^(${pattern})$`) : null;
  } catch {
    // pprof, too, shows every frame when it cannot compile the pattern.
    return null;
  }
}
