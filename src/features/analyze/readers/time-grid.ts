import Papa from 'papaparse';
import type { FileNote } from '../../../core/node/file-note.ts';
import { ProblemError } from '../../../core/node/problem.ts';
import { MIB, formatBytes, formatCount, truncate } from '../../../core/node/units.ts';
import { hasMoreThan } from '../../../core/profile/lines.ts';
import { tooLarge } from '../../../core/profile/refusals.ts';
import { timesOfClocks } from './clock.ts';
import { readSize } from './sizes.ts';
import { DATE_OUTPUT, type DateOrder, readClock, timeReader } from './times.ts';

const DELIMITERS = ['\t', ';', ',', '|', ' '];
/** How far down the first row with a time may be: exports have titles and notes above it. */
const HEAD_ROWS = 40;
const HEAD_LENGTH = MIB;
/** A month of readings a minute apart, for a dozen series, is 6 MiB. */
const MAX_LENGTH = 16 * MIB;
const MAX_ROWS = 200_000;
const MAX_CELLS = 2_000_000;

const TIME_HEADING = /^(time|date|timestamp|datetime|ts|_time)\b/i;
const CLOCK_ONLY = /^\d{1,2}:\d\d(:\d\d([.,]\d+)?)?\s?([ap]m|Z|[+-][\d:]+)?$/i;

/** A table whose rows have times, without the columns that hold those. */
export interface TimeGrid {
  readonly headings: readonly string[];
  readonly rows: readonly GridRow[];
  /** Where cells are split by semicolons, a dot may well mark thousands. */
  readonly delimiter: string;
  readonly notes: readonly FileNote[];
}

export interface GridRow {
  readonly line: number;
  readonly atMs: number;
  readonly cells: readonly string[];
}

interface Layout {
  readonly delimiter: string;
  readonly firstRow: number;
  readonly timeAt: number;
  /** 2 where the date and the time of day have a column each. */
  readonly timeWidth: number;
  readonly headings: readonly string[];
}

export function badTable(cause: string, next: string): ProblemError {
  return new ProblemError({ code: 'bad-table', cause, next });
}

/** Null if the text is no table with a column of times. */
export function readTimeGrid(text: string): TimeGrid | null {
  const head = text.slice(0, HEAD_LENGTH);
  const readers = [timeReader('month'), timeReader('day')];
  const layoutBy = (isTime: (cell: string) => boolean): Layout | null | undefined =>
    DELIMITERS.map((delimiter) => layoutOf(head, delimiter, isTime)).find(Boolean);
  const dated = layoutBy((cell) => readers.some((read) => read(cell) !== null));
  const layout = dated ?? layoutBy((cell) => readClock(cell) !== null);
  if (!layout && /^"?time"?[,;\t]/i.test(head)) {
    throw badTable(
      'No row under the headings has a date and a size.',
      'Write rows as `2026-06-17 03:00:00,120 MiB`.',
    );
  }
  if (!layout) return null;
  if (text.length > MAX_LENGTH) throw tooLarge(`${formatBytes(MAX_LENGTH)} for a table`);
  const { delimiter, firstRow, timeAt, timeWidth, headings } = layout;
  checkCounts(text, delimiter);
  const body = split(text, delimiter)
    .map((cells, at) => ({ line: at + 1, time: cells.splice(timeAt, timeWidth).join(' '), cells }))
    .slice(firstRow)
    // Totals, notes and repeated headings have no time. A damaged time still starts like one.
    .filter(({ time, cells }) =>
      /^\W?\d/.test(time)
        ? cells.some(Boolean)
        : /\d:\d\d|\d{4}$/.test(time) && cells.some(readSize),
    );
  const { times, notes } = dated ? timesOf(body) : { times: clocksOf(body), notes: [] };
  const rows = body.map(({ line, cells }, at) => ({ line, cells, atMs: times[at] ?? 0 }));
  return { headings, rows, delimiter, notes };
}

/** Before the library builds a string for every cell. */
function checkCounts(text: string, delimiter: string): void {
  if (hasMoreThan(MAX_ROWS, '\n', text)) throw tooLarge(`${formatCount(MAX_ROWS)} rows`);
  if (hasMoreThan(MAX_CELLS, delimiter, text)) throw tooLarge(`${formatCount(MAX_CELLS)} cells`);
}

function split(text: string, delimiter: string, preview = 0): string[][] {
  // What `date` prints is one cell, spaces and all.
  const quoted =
    delimiter === ' ' ? text.replaceAll(new RegExp(`^${DATE_OUTPUT}`, 'gm'), '"$&"') : text;
  const { data } = Papa.parse<string[]>(quoted, { delimiter, newline: '\n', preview });
  // A quote after a space is not CSV's own, so the library leaves it in place.
  const rows = data.map((cells) =>
    cells.map((cell) =>
      cell
        .normalize('NFKC')
        .trim()
        .replace(/^"(.*)"$|^'(.*)'$/s, '$1$2'),
    ),
  );
  return delimiter === ' ' ? rows.map((cells) => joinUnits(cells.filter(Boolean))) : rows;
}

/** Between spaces, "120 MiB" and "RSS (MiB)" are each one cell. */
function joinUnits(words: readonly string[]): string[] {
  const cells: string[] = [];
  for (const word of words) {
    const isUnit = cells.length > 0 && /^[([]?([kmgt]i?b|[ap]m|bytes)[)\]]?$/i.test(word);
    cells.push(isUnit ? `${cells.pop()} ${word}` : word);
  }
  return cells;
}

function layoutOf(
  head: string,
  delimiter: string,
  isTime: (cell: string) => boolean,
): Layout | null {
  const rows = split(head, delimiter, HEAD_ROWS);
  for (const [firstRow, cells] of rows.entries()) {
    const above = rows
      .slice(0, firstRow)
      .findLast((row) => row.some((cell) => /[\p{L}\d]/u.test(cell)));
    const timeAt = timeColumnOf(cells, above ?? [], isTime);
    if (timeAt === -1 || mayFollowDate(cells, timeAt)) continue;
    const timeWidth = CLOCK_ONLY.test(cells[timeAt + 1] ?? '') ? 2 : 1;
    const rest = cells.toSpliced(timeAt, timeWidth);
    const heading = headingRow(rows.slice(0, firstRow), rest.length + 1, isTime) ?? [];
    // Any log has times and numbers among its words.
    const mayBeLog = delimiter === ' ' || heading.length === 0;
    const words = rest.filter((cell) => /\p{L}/u.test(cell) && !readSize(cell));
    if (!rest.some(readSize) || (mayBeLog && words.length > 1)) continue;
    const headings = heading.toSpliced(timeAt, heading.length < cells.length ? 1 : timeWidth);
    // The rows just under the heading can have a time and no size.
    const start = heading.length > 0 ? rows.indexOf(heading) + 1 : firstRow;
    return { delimiter, firstRow: start, timeAt, timeWidth, headings };
  }
  return null;
}

/** A clock after other numbers may belong to a date that could not be read, whose days would be lost. */
function mayFollowDate(cells: readonly string[], at: number): boolean {
  return (
    CLOCK_ONLY.test(cells[at] ?? '') && cells.slice(0, at).some((cell) => /^\d|\d$/.test(cell))
  );
}

/** A size in bytes can pass for Unix time, so a number is a time only in first place or by its heading. */
function timeColumnOf(
  cells: readonly string[],
  above: readonly string[],
  isTime: (cell: string) => boolean,
): number {
  const leading = cells.slice(0, 8);
  const dated = leading.findIndex(
    (cell) => /\d[-/:\s]|\d\.\d+\.\d{4}|\dT\d/.test(cell) && isTime(cell),
  );
  if (dated !== -1) return dated;
  const headed = above.findIndex((heading) => TIME_HEADING.test(heading));
  const at = headed === -1 ? leading.findIndex(Boolean) : headed;
  return isTime(cells[at] ?? '') ? at : -1;
}

/** The last full row above the data that has no time. Rows of empty readings may lie between. */
function headingRow(
  above: readonly string[][],
  width: number,
  isTime: (cell: string) => boolean,
): string[] | undefined {
  const worded = above.filter(
    (row) => row.some((cell) => /\p{L}/u.test(cell)) && !isTime(row.find(Boolean) ?? ''),
  );
  return (
    worded.findLast((row) => row.length > 1 && row.some((cell) => TIME_HEADING.test(cell))) ??
    worded.findLast((row) => row.length >= width)
  );
}

/** Where dates can be read either way, readings are taken to be close together rather than months apart. */
function timesOf(rows: readonly { line: number; time: string }[]): {
  times: number[];
  notes: FileNote[];
} {
  const read = (order: DateOrder): (number | null)[] => {
    const readTime = timeReader(order);
    return rows.map(({ time }) => readTime(time));
  };
  const orders = rows.every(({ time }) => /^\d{4}/.test(time))
    ? (['month'] as const)
    : (['month', 'day'] as const);
  const readings = orders.map(read);
  const [times, other] = readings
    .filter((each): each is number[] => !each.includes(null))
    .sort((a, b) => spanOf(a) - spanOf(b));
  if (!times) {
    const { line = 0, time = '' } =
      rows[Math.max(...readings.map((each) => each.indexOf(null)))] ?? {};
    throw notATime(line, time);
  }
  const at = other ? times.findIndex((atMs, index) => atMs !== other[index]) : -1;
  const [text, atMs] = [rows[at]?.time, times[at]];
  return { times, notes: text && atMs ? [{ kind: 'assumed-date-order', text, atMs }] : [] };
}

function clocksOf(rows: readonly { line: number; time: string }[]): number[] {
  return timesOfClocks(
    rows.map(({ line, time }) => {
      const clockMs = readClock(time);
      if (clockMs === null) throw notATime(line, time);
      return clockMs;
    }),
  );
}

function notATime(line: number, text: string): ProblemError {
  return badTable(
    `Line ${line} has "${truncate(text, 60)}" where the other rows have a time.`,
    'Write times as `2026-06-17 03:00:00`.',
  );
}

function spanOf(times: readonly number[]): number {
  return (
    times.reduce((a, b) => Math.max(a, b), 0) - times.reduce((a, b) => Math.min(a, b), Infinity)
  );
}
