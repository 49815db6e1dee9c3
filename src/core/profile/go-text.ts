import { sumBy } from 'es-toolkit/math';
import type { Profile, Sample } from '../node/profile.ts';
import { MAX_NAME_LENGTH, Tally } from './limits.ts';
import { linesOf } from './lines.ts';
import { cutOff } from './refusals.ts';

const HEAP_HEADER = /heap profile: *(\d+): *\d+ *\[ *\d+: *\d+ *\] *@ *heap(_v2)?\/(\d+)/;
const HEAP_RECORD = /^(\d+): *(\d+) *\[ *(\d+): *(\d+) *\] *@(.*)/s;
const GOROUTINE_HEADER = /goroutine profile: total (\d+)/;
const GOROUTINE_RECORD = /^(\d+) @(.*)/s;
const BARE_GOROUTINE_RECORD = /^[ \t]*\d+ @ 0x[\da-f]/m;
/** Markdown takes the `#` for a heading, so a copy from a web page may lack it. */
const FRAME = /^(?:#\s+)?0x[\da-f]+\s+(\S.*?)\+0x[\da-f]+(?:\s|$)/;

/** A profile that was read from text. */
export interface TextProfile {
  readonly profile: Profile;
  /** How the text shows that it was cut off, if it does. */
  readonly cut: string | null;
}

/** Reads each `?debug=1` heap and goroutine profile in a text, whole or in part. */
export function readGoText(text: string): TextProfile[] {
  const tally = new Tally();
  const starts: number[] = [];
  for (const { index } of text.matchAll(/heap profile: *\d|goroutine profile: total \d/g)) {
    tally.add('profiles');
    starts.push(index);
  }
  if (starts.length === 0) {
    return BARE_GOROUTINE_RECORD.test(text) ? [readGoroutines(text, null, tally)] : [];
  }
  return starts.flatMap((start, at) => {
    const section = text.slice(start, starts[at + 1]);
    const head = section.slice(0, 200);
    const heap = HEAP_HEADER.exec(head);
    if (heap) return [readHeap(section, heap, tally)];
    const total = GOROUTINE_HEADER.exec(head)?.[1];
    return total === undefined ? [] : [readGoroutines(section, Number(total), tally)];
  });
}

function readHeap(text: string, [, objects, isV2, rate]: string[], tally: Tally): TextProfile {
  // Go prints twice its sampling period, for the sake of an old C++ reader.
  const period = isV2 ? Number(rate) : Math.floor(Number(rate) / 2);
  const records = recordsOf(text, HEAP_RECORD, tally);
  const cut = shortfall(records, Number(objects), 'sampled objects');
  const profile: Profile = {
    sampleTypes: [
      { name: 'alloc_objects', unit: 'count' },
      { name: 'alloc_space', unit: 'bytes' },
      { name: 'inuse_objects', unit: 'count' },
      { name: 'inuse_space', unit: 'bytes' },
    ],
    defaultSampleIndex: 3,
    samples: records.map(({ stack, values: [live = 0, liveBytes = 0, all = 0, allBytes = 0] }) => ({
      stack,
      values: [...unsample(all, allBytes, period), ...unsample(live, liveBytes, period)],
    })),
    period,
    takenAtMs: null,
    ...(cut !== null && { part: { total: null } }),
  };
  return { profile, cut };
}

/** An allocation of s bytes is recorded with probability 1 - exp(-s / period). */
function unsample(count: number, bytes: number, period: number): [number, number] {
  if (count === 0 || bytes === 0) return [0, 0];
  const scale = period <= 1 ? 1 : 1 / (1 - Math.exp(-bytes / count / period));
  return [Math.trunc(count * scale), Math.trunc(bytes * scale)];
}

function readGoroutines(text: string, total: number | null, tally: Tally): TextProfile {
  const records = recordsOf(text, GOROUTINE_RECORD, tally);
  const cut =
    total === null ? 'its first line is missing' : shortfall(records, total, 'goroutines');
  return {
    profile: { ...goroutineProfile(records), ...(cut !== null && { part: { total } }) },
    cut,
  };
}

/** A record is a line of numbers and addresses, followed by a `#` line for each named frame. */
function recordsOf(text: string, pattern: RegExp, tally: Tally): Sample[] {
  const records: { values: number[]; addresses: string; names: string[] }[] = [];
  for (const line of linesOf(text)) {
    const name = FRAME.exec(line)?.[1]?.slice(0, MAX_NAME_LENGTH);
    if (name !== undefined) {
      tally.addFrames([name]);
      records.at(-1)?.names.push(name);
    }
    const fields = pattern.exec(line)?.slice(1);
    if (!fields) continue;
    tally.add('sample records');
    const addresses = fields.pop() ?? '';
    const values = fields.map(Number);
    if (!values.every(Number.isSafeInteger)) throw cutOff('one of its counts is out of range');
    records.push({ values, addresses, names: [] });
  }
  return records.map(({ values, addresses, names }) => {
    if (names.length > 0) return { stack: names, values };
    const stack = addresses.match(/0x[\da-f]{1,16}/g) ?? [];
    tally.addFrames(stack);
    return { stack, values };
  });
}

function shortfall(records: readonly Sample[], announced: number, what: string): string | null {
  const found = sumBy(records, ({ values }) => values[0] ?? 0);
  return found < announced
    ? `its first line counts ${announced} ${what}, but it holds ${found}`
    : null;
}

export function goroutineProfile(samples: readonly Sample[]): Profile {
  return {
    sampleTypes: [{ name: 'goroutine', unit: 'count' }],
    defaultSampleIndex: 0,
    samples,
    period: 1,
    takenAtMs: null,
  };
}
