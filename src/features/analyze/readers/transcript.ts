import { SECOND_MS } from '../../../core/node/units.ts';
import { linesOf } from '../../../core/profile/lines.ts';
import { readLogLine } from '../../../core/profile/log-line.ts';
import { checkCount } from '../../../core/profile/refusals.ts';
import { clockStepMs, NO_DATE_MS } from './clock.ts';
import { nodeInHeader, splitPrefix, targetOf } from './node-marks.ts';
import { MAX_PROCESSES } from './parts.ts';
import { DATE_OUTPUT, eitherOrder, readClock, timeReader } from './times.ts';

const PROMPT = /^\[?[\w.-]{1,32}@([\w.-]{1,253})[:\s].{0,200}?[#$%>](?:\s+|$)(.*)/;
/** Also those of a debugging pod's shell. Comments in a page of metrics start with `# HELP`. */
const BARE_PROMPT = /^(?:(?:ba)?sh-[\d.]+|[/~]\S{0,200} )?[$#%❯] +([a-z].*)/;
/** What Markdown puts around a paste. */
const MARKUP = /^(?:> ?)*(?:```(?:\w+$)?)?|```$/g;
/** A row of `ps` can have a time and a name with a colon too, but not first. */
const LOGGED = /^(?:[A-Z][a-z]{2} +\d|\d{4}-\d\d-|\[ *\d+\.)/;
/** As `echo "$(date) $(…)"` puts it before a line. */
const LEADING_DATE = new RegExp(
  String.raw`^(${DATE_OUTPUT}|\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.,+Z-]{0,20}):?\s+(?=\S)`,
);
const CLOCK = String.raw`\d\d:\d\d:\d\d(?: [AP]M)?`;
/** `top`'s first line, the output of `date +%T`, and `pidstat`'s heading. */
const CLOCK_LINE = new RegExp(
  String.raw`^(?:top - )?(${CLOCK})(?: up |$|\s+(?=UID\s|USER\s|PID\s))`,
);
const CLOCKED_ROW = new RegExp(String.raw`^(${CLOCK})\s+`);

/** A line of a paste from a terminal, with what the lines around it tell. */
export interface TranscriptLine {
  /** Without the node or the time before it, and with its words one space apart. */
  readonly text: string;
  /** The node's name, if it stood before this very line. */
  readonly prefix: string | undefined;
  readonly nodeName: string | undefined;
  readonly atMs: number | undefined;
  /** The last command that was typed, if any. */
  readonly command: string;
  /** Goes up at each prompt, node's header and new time. */
  readonly section: number;
}

export function* transcriptOf(text: string): Generator<TranscriptLine> {
  const shell = new Shell();
  const times = new Times();
  for (const marked of linesOf(text)) {
    const line = marked
      .replaceAll(/[\s\p{Cc}]+/gu, ' ')
      .replaceAll(MARKUP, '')
      .trim();
    const isMark = shell.read(line);
    const { prefix, rest } = splitPrefix(line);
    const logged = LOGGED.test(rest) ? readLogLine(rest) : null;
    const nodeName = prefix ?? logged?.writer?.host ?? shell.nodeName;
    if (isMark) times.endListing();
    yield {
      text: isMark ? line : times.read(logged?.writer?.host ? logged.text : rest, nodeName),
      prefix,
      nodeName,
      atMs: times.on(nodeName),
      command: shell.command,
      section: shell.marks + times.changes,
    };
  }
}

/** Follows prompts and headers, to know which node is answering. */
class Shell {
  nodeName: string | undefined;
  command = '';
  marks = 0;
  /** Where commands are typed. */
  #home: string | undefined;

  /** Whether the line is a prompt or a header. */
  read(line: string): boolean {
    const prompt = PROMPT.exec(line);
    const command = prompt?.[2] ?? BARE_PROMPT.exec(line)?.[1];
    const header = nodeInHeader(line);
    if (header) this.nodeName = this.#home = header;
    else if (command === undefined) return false;
    else this.#run(command, prompt?.[1] ?? this.#home);
    this.marks++;
    return true;
  }

  #run(command: string, host: string | undefined): void {
    const target = targetOf(command);
    this.command = command;
    this.nodeName = target === undefined ? host : (target ?? undefined);
    // With nothing after the host, `ssh` opens a shell there.
    this.#home = target && command.endsWith(target) ? target : host;
  }
}

/** Follows dates, and each node's clock from the last date on. */
class Times {
  changes = 0;
  readonly #readers = [timeReader('month'), timeReader('day')];
  readonly #clockByNode = new Map<string | undefined, { clockMs: number; atMs: number }>();
  #dateMs: number | undefined;
  /** Only under `pidstat`'s heading does a row start with a clock. In `ps` that would be CPU time. */
  #hasClockedRows = false;

  on(node: string | undefined): number | undefined {
    return this.#clockByNode.get(node)?.atMs ?? this.#dateMs;
  }

  endListing(): void {
    this.#hasClockedRows = false;
  }

  /** Returns the line without its time. */
  read(line: string, node: string | undefined): string {
    if (!/\d:\d\d/.test(line.slice(0, 50))) return line;
    const [clocked, clock] =
      CLOCK_LINE.exec(line) ?? (this.#hasClockedRows ? CLOCKED_ROW.exec(line) : null) ?? [];
    if (clocked && clock) {
      this.#tick(node, readClock(clock));
      this.#hasClockedRows = !line.startsWith('top') && clocked !== line;
      return this.#hasClockedRows ? line.slice(clocked.length) : '';
    }
    if (this.#date(line.replace(/^[=*#-]{2,80} ?| ?[=*#-]{2,80}$/g, ''))) return '';
    const [dated, date] = LEADING_DATE.exec(line) ?? [];
    return dated && date && this.#date(date) ? line.slice(dated.length) : line;
  }

  #date(text: string): boolean {
    const [atMs, other] = new Set(this.#readers.flatMap((read) => read(text) ?? []));
    if (atMs === undefined) return false;
    if (other !== undefined) throw eitherOrder('A line', text);
    // A logger stamps the rows of one listing with times a little apart.
    if (Math.abs(atMs - (this.#dateMs ?? 0)) >= SECOND_MS) {
      this.changes++;
      this.#dateMs = atMs;
    }
    this.#clockByNode.clear();
    return true;
  }

  #tick(node: string | undefined, clockMs: number | null): void {
    const last = this.#clockByNode.get(node);
    if (clockMs === null || clockMs === last?.clockMs) return;
    // The clock may be in another zone than the date, so only its steps are added to that.
    const atMs = last
      ? last.atMs + clockStepMs(last.clockMs, clockMs)
      : (this.#dateMs ?? NO_DATE_MS + clockMs);
    this.#clockByNode.set(node, { clockMs, atMs });
    checkCount(this.#clockByNode.size, MAX_PROCESSES, 'nodes');
    this.changes++;
  }
}
