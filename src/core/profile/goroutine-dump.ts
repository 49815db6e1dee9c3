import { groupBy } from '../node/group-by.ts';
import { formatCount, truncate } from '../node/units.ts';
import { type TextProfile, goroutineProfile } from './go-text.ts';
import { MAX_NAME_LENGTH, Tally } from './limits.ts';
import { inPieces, linesOf } from './lines.ts';
import { type Writer, prefixLike, readLogLine } from './log-line.ts';
import { tooLarge } from './refusals.ts';

/** Unanchored, since a logger that is not known here may have put something before it. */
export const DUMP_HEADER =
  /goroutine (\d+) (?:(?:gp|m|mp)=\w{1,18} ){0,3}\[[^\]\n]{1,200}\]:[ \t]*$/m;
const SOURCE_LINE = /:\d+(?: \+0x[\da-f]+)?$/;
/** How Go's runtime, and klog's `Fatal`, begin the last words of a process. */
const CRASH = /^(fatal error: |panic: |SIG[A-Z]{3,4}: |F\d{4} \d\d:\d\d:\d\d)/;
/** What the journal and rsyslog say when they drop lines, and what people type when they do. */
const OMISSION = /^(Suppressed \d+ messages|imjournal: .{0,80}lost|[[(<]?(\.{3,}|…|snip)[\])>]?$)/;

/** How much of the log before a dump is searched for the cause of a crash. */
export const CRASH_REACH = 64 * 1024;
/** Go prints 100 frames of a goroutine. */
const MAX_DEPTH = 10_000;

export interface Dump extends TextProfile {
  readonly goroutines: number;
  readonly writer: Writer | null;
  /** The line with which the process ended, if that is why it printed the dump. */
  readonly crash: string | null;
  /** How many dumps of this program the log holds. */
  readonly among: number;
}

/**
 * Reads `?debug=2` dumps and those of crashes, alone or anywhere in a log. It returns the largest of
 * each program on each host, since a process in a crash loop leaves many small ones after it.
 */
export function readDumps(log: string): Dump[] {
  // containerd and dockerd log a dump as one quoted line.
  const text = log.includes(']:\\n') ? inPieces(log, /\\/, unquoted) : log;
  const first = DUMP_HEADER.exec(text);
  if (!first) return [];
  const before = text.slice(text.lastIndexOf('\n', first.index) + 1, first.index);
  const prefix = prefixLike(readLogLine(before.trimStart()).text);
  const tally = new Tally();
  const all: DumpReader[] = [];
  const openByWriter = new Map<string, DumpReader>();
  let previous: DumpReader | undefined;
  for (const raw of linesOf(text.slice(Math.max(0, first.index - CRASH_REACH)))) {
    const { text: logged, writer } = readLogLine(raw);
    const line = prefix ? withoutPrefix(logged, prefix) : logged;
    if (OMISSION.test(line)) all.at(-1)?.noteOmission();
    const key = writer ? `${writer.host} ${writer.program} ${writer.pid}` : '';
    // The journal gives only the first line of a long message a prefix.
    let reader = openByWriter.get(key) ?? (writer ? undefined : previous);
    if (reader ? reader.endsBefore(line) : CRASH.test(line) || DUMP_HEADER.test(line)) {
      tally.add('dumps');
      reader = new DumpReader(writer, tally);
      all.push(reader);
      openByWriter.set(key, reader);
    }
    reader?.read(line);
    previous = reader;
  }
  const dumps = all.flatMap((reader) => reader.finish() ?? []);
  const byProgram = groupBy(dumps, ({ writer }) => `${writer?.host} ${writer?.program}`);
  return [...byProgram.values()].map((same) => ({
    ...same.reduce((a, b) => (b.goroutines >= a.goroutines ? b : a)),
    among: same.length,
  }));
}

function unquoted(text: string): string {
  return text.split('\\n').join('\n').split('\\t').join('\t');
}

/** Frames are read behind any prefix. Only the lines that are known by their start must lose it. */
function withoutPrefix(line: string, prefix: RegExp): string {
  const rest = line.replace(prefix, '');
  return !CRASH.test(line) && (CRASH.test(rest) || OMISSION.test(rest)) ? rest : line;
}

/** Takes the lines of one dump. It has two lines a frame, the call and its source, and no total. */
class DumpReader {
  readonly #writer: Writer | null;
  readonly #tally: Tally;
  readonly #sampleByStack = new Map<string, { stack: string[]; values: [number] }>();
  #goroutines = 0;
  #crash: string | null = null;
  #stack: string[] | null = null;
  #call: string | null = null;
  #lastId: string | null = null;
  #hasMain = false;
  #hasOmission = false;
  #isBetweenFrames = false;

  constructor(writer: Writer | null, tally: Tally) {
    this.#writer = writer;
    this.#tally = tally;
  }

  /** Every dump has goroutine 1 once, so a second one belongs to the next. */
  endsBefore(line: string): boolean {
    if (this.#lastId === null) return false;
    if (CRASH.test(line)) return true;
    return this.#hasMain && this.#lastId !== '1' && DUMP_HEADER.exec(line)?.[1] === '1';
  }

  noteOmission(): void {
    this.#hasOmission = true;
  }

  read(line: string): void {
    const id = DUMP_HEADER.exec(line)?.[1];
    if (id !== undefined) this.#begin(id);
    else if (this.#lastId === null) this.#crash ??= CRASH.test(line) ? truncate(line, 200) : null;
    else if (isSourceLine(line)) this.#addFrame();
    else {
      this.#call = calledIn(line);
      // What follows a finished dump, such as a prompt or registers, names no Go package.
      if (/^(created by |[a-z]\S*\.[A-Za-z(])/.test(line)) this.#isBetweenFrames = false;
    }
  }

  finish(): Omit<Dump, 'among'> | null {
    if (this.#lastId === null) return null;
    this.#count();
    const cut = this.#isBetweenFrames ? null : 'it ends in the middle of a goroutine';
    const isPart = cut !== null || this.#hasOmission || !this.#hasMain;
    const profile = goroutineProfile([...this.#sampleByStack.values()]);
    return {
      profile: isPart ? { ...profile, part: { total: null } } : profile,
      cut,
      goroutines: this.#goroutines,
      writer: this.#writer,
      crash: this.#crash,
    };
  }

  #begin(id: string): void {
    this.#count();
    this.#stack = [];
    this.#call = null;
    this.#lastId = id;
    this.#hasMain ||= id === '1';
    this.#isBetweenFrames = false;
  }

  #addFrame(): void {
    if (this.#call !== null && this.#stack && this.#stack.push(this.#call) > MAX_DEPTH) {
      throw tooLarge(`${formatCount(MAX_DEPTH)} frames in one goroutine`);
    }
    this.#call = null;
    this.#isBetweenFrames = true;
  }

  #count(): void {
    const stack = this.#stack;
    if (!stack) return;
    this.#goroutines++;
    const key = stack.join('\n');
    const sample = this.#sampleByStack.get(key) ?? { stack, values: [0] };
    // A leak repeats one stack many times, which costs nothing once they are merged.
    if (sample.values[0]++ > 0) return;
    this.#tally.add('sample records');
    this.#tally.addFrames(stack);
    this.#sampleByStack.set(key, sample);
  }
}

/** "created by" lines have no arguments, and no place in the other formats' stacks. */
function calledIn(line: string): string | null {
  if (!line.endsWith(')') || line.includes('created by ')) return null;
  const name = line.slice(0, line.lastIndexOf('('));
  return name.slice(name.lastIndexOf(' ') + 1).slice(0, MAX_NAME_LENGTH);
}

/** A crash dump adds registers. They are cut off first: a pattern for both takes quadratic time. */
function isSourceLine(line: string): boolean {
  return SOURCE_LINE.test(line.split(' fp=', 1)[0] ?? '');
}
