import { sumBy } from 'es-toolkit/math';
import type { FunctionRow, FunctionTable, TableUnit } from '../node/function-table.ts';
import { KIB } from '../node/units.ts';
import { MAX_NAME_LENGTH, Tally } from './limits.ts';
import { notAProfile } from './refusals.ts';

const AMOUNT = String.raw`-?\d[\d.]{0,20}(?:e[+-]\d+)?[a-zA-Zµ]{0,4}`;
const SHARE = String.raw`-?[\d.]{1,8}(?:e[+-]\d+)?%`;
/** flat, flat%, sum%, cum, cum% and the function. */
const ROW = new RegExp(
  String.raw`^(?:> ?)?\s*(${AMOUNT})\s+${SHARE}\s+${SHARE}\s+(${AMOUNT})\s+(${SHARE})\s+(\S.*)`,
);
/** "Showing nodes accounting for 90MB, 95% of 95MB total", and before Go 1.9 "90MB of 95MB total". */
const TOTALS = new RegExp(
  String.raw`^(?:Showing nodes accounting for )?(${AMOUNT})(?:, ${SHARE})? of (${AMOUNT}) total`,
);
const THREE_SHARES = /%[ \t]{1,9}-?[\d.e+]{1,12}%[ \t]{1,12}\S{1,24}[ \t]{1,9}-?[\d.e+]{1,12}%/;
/** pprof's "MB" is a mebibyte. */
const BYTE_UNITS = ['B', 'kB', 'MB', 'GB', 'TB'];
/** Shares are printed to two decimals, so totals that are worked out from them differ a little. */
const ROUNDING = 0.02;

/** The tables of one process. */
export interface PrintedTables {
  readonly tables: readonly FunctionTable[];
  /** From the line `File:`. */
  readonly binary: string | null;
  readonly nodeName: string | undefined;
  readonly isTypeStated: boolean;
  readonly isDifference: boolean;
}

interface Line {
  readonly text: string;
  readonly nodeName: string | undefined;
}

/** What holds for each printout of one run of pprof. */
interface Session {
  readonly nodeName: string | undefined;
  readonly binary: string | null;
  readonly type: string | null;
  readonly isDifference: boolean;
}

/** What one `top` command printed. */
interface Printout {
  readonly session: Session;
  readonly rows: (FunctionRow & { readonly cumShare: number })[];
  suffix: string;
  totals: { readonly shown: number; readonly all: number } | null;
  isShortened: boolean;
}

/** A quick test, so that the lines of other texts need not be read. */
export function hasPrintedTable(text: string): boolean {
  return THREE_SHARES.test(text);
}

/** Reads the output of `go tool pprof -top`, or of several `top` commands, by process. */
export function readPrintedTables(lines: Iterable<Line>): PrintedTables[] {
  const printouts = printoutsOf(lines);
  const usable = printouts.filter((printout) => faultOf(printout) === null);
  if (printouts[0] && usable.length === 0) {
    const next = 'Print the heap in use: `go tool pprof -top -sample_index=inuse_space FILE`.';
    throw notAProfile(`pprof's table of ${faultOf(printouts[0])}`, next);
  }
  const found: PrintedTables[] = [];
  for (const printout of usable) {
    const { type, ...owner } = printout.session;
    const next = { ...owner, tables: [tableOf(printout)], isTypeStated: type !== null };
    const last = found.at(-1);
    const both = last && joined(last, next);
    if (both) found.pop();
    found.push(both ?? next);
  }
  return found;
}

function printoutsOf(lines: Iterable<Line>): Printout[] {
  const tally = new Tally();
  const blank = (session: Session): Printout => ({
    session,
    rows: [],
    suffix: '',
    totals: null,
    isShortened: false,
  });
  const finished: Printout[] = [];
  let open = blank(newSession(undefined));
  for (const line of lines) {
    const row = ROW.exec(line.text);
    const totals = TOTALS.exec(line.text);
    const session = sessionAfter(line, open);
    const isNext = session !== open.session || totals !== null || /^flat\s+flat%/.test(line.text);
    if (isNext && open.rows.length > 0) {
      tally.add('profiles');
      finished.push(open);
    }
    if (session !== open.session || (isNext && open.rows.length > 0)) open = blank(session);
    if (row) {
      tally.add('sample records');
      addRow(open, row);
    }
    if (totals) open.totals = { shown: amountOf(totals[1]), all: amountOf(totals[2]) };
    if (/^(Showing top |Active filters|\.\.\.|…)/.test(line.text)) open.isShortened = true;
  }
  return open.rows.length > 0 ? [...finished, open] : finished;
}

/** The command that starts pprof may be all that tells what its table is of. */
function newSession(nodeName: string | undefined, command = ''): Session {
  const type = /[\s=-]((?:inuse|alloc)_(?:space|objects))\b/.exec(command)?.[1] ?? null;
  return { nodeName, binary: null, type, isDifference: /\s--?(diff_)?base[ =]/.test(command) };
}

/** The same object, unless the line changes something. */
function sessionAfter({ text, nodeName }: Line, { session, rows }: Printout): Session {
  if (/(^|[\s/])pprof\s/.test(text)) return newSession(nodeName, text);
  const binary = /^File: (\S{1,200})/.exec(text)?.[1];
  const isNew = nodeName !== session.nodeName || (binary !== undefined && rows.length > 0);
  const current = isNew ? newSession(nodeName) : session;
  if (binary) return { ...current, binary };
  const type = typeIn(text);
  return type ? { ...current, type } : current;
}

/** pprof states the type once, and an interactive session changes it with a command. */
function typeIn(line: string): string | undefined {
  const command = /^\(pprof\) (?:sample_index ?= ?)?((?:inuse|alloc)_\w+)/;
  return (/^Type: (\w+)$/.exec(line) ?? command.exec(line))?.[1];
}

function addRow(printout: Printout, [, flat, cum = '', cumShare = '', name = '']: string[]): void {
  printout.suffix ||= /[a-zµ]*$/i.exec(cum)?.[0] ?? '';
  const row = {
    name: name.slice(0, MAX_NAME_LENGTH).replace(/ (\((partial-)?inline\)|\S+\.go:\d+).*/, ''),
    flat: amountOf(flat),
    cum: amountOf(cum),
    cumShare: Number.parseFloat(cumShare) / 100,
  };
  // In a difference of two profiles, only what was gained is known to be held.
  if (row.flat >= 0 && row.cum >= 0) printout.rows.push(row);
  else printout.isShortened = true;
}

function amountOf(text = ''): number {
  const power = BYTE_UNITS.indexOf(/[a-z]*$/i.exec(text)?.[0] ?? '');
  return Math.round(Number.parseFloat(text) * KIB ** Math.max(0, power));
}

function faultOf({ session: { type }, suffix }: Printout): string | null {
  if (suffix !== '' && !BYTE_UNITS.includes(suffix)) return 'time, which says nothing of memory';
  if (type === null || /^(inuse_|goroutine)/.test(type)) return null;
  return type.startsWith('alloc_')
    ? 'all that was ever allocated, most of which has been freed'
    : `${type}, not of memory in use or goroutines`;
}

function unitOf({ session: { type }, suffix, rows }: Printout): TableUnit {
  if (suffix !== '') return 'bytes';
  const isParked = rows.some(({ name, flat }) => name === 'runtime.gopark' && flat > 0);
  return type?.startsWith('goroutine') || isParked ? 'goroutines' : 'objects';
}

function tableOf(printout: Printout): FunctionTable {
  const { session, rows, totals, isShortened } = printout;
  const largest = rows.reduce((a, b) => (b.cum > a.cum ? b : a));
  const flat = sumBy(rows, (row) => row.flat);
  const total = totals?.all ?? (largest.cumShare > 0 ? largest.cum / largest.cumShare : flat);
  // Callers that hold nothing themselves come last, so a table that was cut short has none.
  const hasAllRows =
    totals !== null && flat >= (1 - ROUNDING) * totals.shown && rows.some((row) => row.flat === 0);
  return {
    unit: unitOf(printout),
    total: Math.round(Math.max(total, largest.cum)),
    rows: rows.map(({ name, flat: own, cum }) => ({ name, flat: own, cum })),
    isWhole: hasAllRows && !isShortened && !session.isDifference,
  };
}

/** Null if they are of two processes, or of two moments: one profile has one total in each unit. */
function joined(a: PrintedTables, b: PrintedTables): PrintedTables | null {
  const [next] = b.tables;
  const isAlike =
    a.nodeName === b.nodeName &&
    a.isDifference === b.isDifference &&
    a.binary === (b.binary ?? a.binary);
  if (!next || !isAlike) return null;
  const same = a.tables.find(({ unit }) => unit === next.unit);
  if (same && Math.abs(same.total - next.total) > ROUNDING * same.total) return null;
  return {
    ...a,
    tables: [...a.tables.filter((table) => table !== same), same ? merged(same, next) : next],
    isTypeStated: a.isTypeStated && b.isTypeStated,
  };
}

/** `top` and `top -cum` of one profile show different rows of one table. */
function merged(a: FunctionTable, b: FunctionTable): FunctionTable {
  const rowByName = new Map([...a.rows, ...b.rows].map((row) => [row.name, row]));
  return { ...a, rows: [...rowByName.values()], isWhole: a.isWhole || b.isWhole };
}
