import type { Profile, Sample } from '../model/profile.ts';
import { formatCount } from '../model/units.ts';
import { MAX_NAME_LENGTH, Tally } from './limits.ts';
import { cutOff, tooLarge } from './refusals.ts';

const HEAP_HEADER = /^heap profile: *(\d+): *\d+ *\[ *\d+: *\d+ *\] *@ *heap(_v2)?\/(\d+)/m;
const HEAP_RECORD = /^(\d+): *(\d+) *\[ *(\d+): *(\d+) *\] *@(.*)/s;
const GOROUTINE_HEADER = /^goroutine profile: total (\d+)/m;
const GOROUTINE_RECORD = /^(\d+) @(.*)/s;
const FRAME = /^#\s+0x[\da-f]+\s+(\S.*?)\+0x[\da-f]+(?:\s|$)/;
const DUMP_HEADER = /^goroutine \d+ [^[\n\u2028\u2029]*\[.*\]:[ \t]*$/m;
const DUMP_SOURCE_LINE = /:\d+(?: \+0x[\da-f]+)?$/;

/** How far down a header may be: people keep their prompt, or a warning, above it. */
const HEADER_WINDOW = 8192;
/** Go's longest lines list a stack's addresses, and are far shorter. The rest is not read. */
const MAX_LINE_LENGTH = 4 * MAX_NAME_LENGTH;
/** Go prints 100 frames of a goroutine. */
const MAX_DUMP_DEPTH = 10_000;

/** Reads `?debug=1` heaps and goroutines, and `?debug=2` dumps; null for any other text. */
export function decodeGoText(text: string): Profile | null {
  const head = text.slice(0, HEADER_WINDOW);
  const heap = HEAP_HEADER.exec(head);
  if (heap) return readHeap(text, heap);
  const goroutines = GOROUTINE_HEADER.exec(head);
  if (goroutines) return readGoroutines(text, Number(goroutines[1]));
  const dump = DUMP_HEADER.exec(head);
  return dump ? readDump(text.slice(dump.index)) : null;
}

function readHeap(text: string, [, objects, isV2, rate]: RegExpExecArray): Profile {
  // Go prints twice its sampling period, for the sake of an old C++ reader.
  const period = isV2 ? Number(rate) : Math.floor(Number(rate) / 2);
  const records = recordsOf(text, HEAP_RECORD);
  checkTotal(records, Number(objects), 'sampled objects');
  return {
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
  };
}

/** An allocation of s bytes is recorded with probability 1 - exp(-s / period). */
function unsample(count: number, bytes: number, period: number): [number, number] {
  if (count === 0 || bytes === 0) return [0, 0];
  const scale = period <= 1 ? 1 : 1 / (1 - Math.exp(-bytes / count / period));
  return [Math.trunc(count * scale), Math.trunc(bytes * scale)];
}

function readGoroutines(text: string, total: number): Profile {
  const records = recordsOf(text, GOROUTINE_RECORD);
  checkTotal(records, total, 'goroutines');
  return goroutineProfile(records);
}

/** Trimmed, without the empty ones, and one at a time: a list of them all can outgrow the heap. */
function* linesOf(text: string): Generator<string> {
  for (const [line] of text.matchAll(/\S[^\n]*/g)) yield line.slice(0, MAX_LINE_LENGTH).trimEnd();
}

/** A record is a line of numbers and addresses, followed by a `#` line for each named frame. */
function recordsOf(text: string, pattern: RegExp): Sample[] {
  const tally = new Tally();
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

function checkTotal(records: readonly Sample[], announced: number, what: string): void {
  const found = records.reduce((sum, { values }) => sum + (values[0] ?? 0), 0);
  if (found < announced)
    throw cutOff(`its first line counts ${announced} ${what}, but it holds ${found}`);
}

function readDump(text: string): Profile {
  const tally = new Tally();
  const samples = new Map<string, { stack: string[]; values: [number] }>();
  for (const stack of stacksInDump(text)) {
    const key = stack.join('\n');
    const sample = samples.get(key) ?? { stack, values: [0] };
    // A leak repeats one stack many times, which costs nothing once they are merged.
    if (sample.values[0]++ > 0) continue;
    tally.add('sample records');
    tally.addFrames(stack);
    samples.set(key, sample);
  }
  return goroutineProfile([...samples.values()]);
}

/** A dump has two lines a frame, the call and its source, and states no total. */
function* stacksInDump(text: string): Generator<string[]> {
  let stack: string[] | null = null;
  let call: string | null = null;
  let complete = false;
  for (const line of linesOf(text)) {
    if (DUMP_HEADER.test(line)) {
      if (stack) yield stack;
      stack = [];
      complete = false;
    } else if (isSourceLine(line)) {
      if (call !== null && stack && stack.push(call) > MAX_DUMP_DEPTH) {
        throw tooLarge(`${formatCount(MAX_DUMP_DEPTH)} frames in one goroutine`);
      }
      call = null;
      complete = true;
    } else {
      // "created by" lines have no arguments, and no place in the other formats' stacks.
      const isCall = line.endsWith(')') && !line.startsWith('created by ');
      call = isCall ? line.slice(0, Math.min(line.lastIndexOf('('), MAX_NAME_LENGTH)) : null;
      // What follows a finished dump, such as a prompt or registers, names no Go package.
      if (/^(created by |\S+\.\S)/.test(line)) complete = false;
    }
  }
  if (!complete) throw cutOff('it ends in the middle of a goroutine');
  if (stack) yield stack;
}

/** A crash dump adds registers. They are cut off first: a pattern for both takes quadratic time. */
function isSourceLine(line: string): boolean {
  return DUMP_SOURCE_LINE.test(line.split(' fp=', 1)[0] ?? '');
}

function goroutineProfile(samples: readonly Sample[]): Profile {
  return {
    sampleTypes: [{ name: 'goroutine', unit: 'count' }],
    defaultSampleIndex: 0,
    samples,
    period: 1,
    takenAtMs: null,
  };
}
