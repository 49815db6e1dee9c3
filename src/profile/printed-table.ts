import type { FunctionRow, FunctionTable, TableUnit } from '../model/function-table.ts';
import { KIB } from '../model/units.ts';
import { MAX_NAME_LENGTH, Tally } from './limits.ts';
import { linesOf } from './lines.ts';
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

export interface PrintedTables {
  readonly tables: readonly FunctionTable[];
  /** From the line `File:`. */
  readonly binary: string | null;
  readonly isTypeStated: boolean;
}

/** What one `top` command printed. */
interface Printout {
  readonly type: string | null;
  readonly rows: (FunctionRow & { readonly cumShare: number })[];
  suffix: string;
  totals: { readonly shown: number; readonly all: number } | null;
  isShortened: boolean;
}

/** Reads the output of `go tool pprof -top`, or of several `top` commands; null if there is none. */
export function readPrintedTables(text: string): PrintedTables | null {
  if (!THREE_SHARES.test(text)) return null;
  const printouts = printoutsOf(text);
  const usable = printouts.filter((printout) => faultOf(printout) === null);
  const [first] = printouts;
  if (!first) return null;
  if (usable.length === 0) {
    const next = 'Print the heap in use: `go tool pprof -top -sample_index=inuse_space FILE`.';
    throw notAProfile(`pprof's table of ${faultOf(first)}`, next);
  }
  return {
    tables: usable.map(tableOf).reduce(merge, []),
    binary: /^[ \t]*File: (\S{1,200})/m.exec(text)?.[1] ?? null,
    isTypeStated: usable.every(({ type }) => type !== null),
  };
}

function printoutsOf(text: string): Printout[] {
  const tally = new Tally();
  const blank = (type: string | null): Printout => ({
    type,
    rows: [],
    suffix: '',
    totals: null,
    isShortened: false,
  });
  const finished: Printout[] = [];
  let open = blank(null);
  for (const line of linesOf(text)) {
    const row = ROW.exec(line);
    if (row) {
      tally.add('sample records');
      addRow(open, row);
      continue;
    }
    const type = typeIn(line);
    const totals = TOTALS.exec(line);
    if (open.rows.length > 0 && (type ?? totals ?? /^flat\s+flat%/.test(line))) {
      tally.add('profiles');
      finished.push(open);
      open = blank(open.type);
    }
    if (type) open = blank(type);
    if (totals) open.totals = { shown: amountOf(totals[1]), all: amountOf(totals[2]) };
    if (/^(Showing top |Active filters|\.\.\.|…)/.test(line)) open.isShortened = true;
  }
  return open.rows.length > 0 ? [...finished, open] : finished;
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

function faultOf({ type, suffix }: Printout): string | null {
  if (suffix !== '' && !BYTE_UNITS.includes(suffix)) return 'time, which says nothing of memory';
  if (type === null || /^(inuse_|goroutine)/.test(type)) return null;
  return type.startsWith('alloc_')
    ? 'all that was ever allocated, most of which has been freed'
    : `${type}, not of memory in use or goroutines`;
}

function unitOf({ type, suffix, rows }: Printout): TableUnit {
  if (suffix !== '') return 'bytes';
  const isParked = rows.some(({ name, flat }) => name === 'runtime.gopark' && flat > 0);
  return type?.startsWith('goroutine') || isParked ? 'goroutines' : 'objects';
}

function tableOf(printout: Printout): FunctionTable {
  const { rows, totals, isShortened } = printout;
  const largest = rows.reduce((a, b) => (b.cum > a.cum ? b : a));
  const flat = rows.reduce((sum, row) => sum + row.flat, 0);
  const total = totals?.all ?? (largest.cumShare > 0 ? largest.cum / largest.cumShare : flat);
  // Callers that hold nothing themselves come last, so a table that was cut short has none.
  const hasAllRows =
    totals !== null && flat >= (1 - ROUNDING) * totals.shown && rows.some((row) => row.flat === 0);
  return {
    unit: unitOf(printout),
    total: Math.round(Math.max(total, largest.cum)),
    rows: rows.map(({ name, flat: own, cum }) => ({ name, flat: own, cum })),
    isWhole: hasAllRows && !isShortened,
  };
}

/** `top` and `top -cum` of one profile show different rows of one table. */
function merge(tables: FunctionTable[], next: FunctionTable): FunctionTable[] {
  const same = tables.find(
    ({ unit, total }) => unit === next.unit && Math.abs(total - next.total) <= ROUNDING * total,
  );
  if (!same) return [...tables, next];
  const rowByName = new Map([...same.rows, ...next.rows].map((row) => [row.name, row]));
  const merged = { ...same, rows: [...rowByName.values()], isWhole: same.isWhole || next.isWhole };
  return tables.map((table) => (table === same ? merged : table));
}
