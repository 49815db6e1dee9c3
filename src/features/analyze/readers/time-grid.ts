import Papa from 'papaparse';
import { DAY_MS, formatBytes, MIB, truncate } from '../../../core/node/units.ts';
import { checkCount, checkMarks, tooLarge } from '../../../core/profile/refusals.ts';
import { timesOfClocks } from './clock.ts';
import { MAX_PROCESSES } from './parts.ts';
import { readSize } from './sizes.ts';
import { badTable, DATE_OUTPUT, eitherOrder, readClock, timeReader } from './times.ts';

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
  /** Each row's line in the file, and its time. */
  readonly lines: readonly number[];
  readonly times: readonly number[];
  readonly columns: readonly Column[];
  /** Where cells are split by semicolons, a dot may well mark thousands. */
  readonly delimiter: string;
}

export interface Column {
  readonly heading: string;
  /** What a message calls it. */
  readonly title: string;
  readonly cells: readonly string[];
}

interface Row {
  readonly line: number;
  readonly time: string;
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
  // Before the library builds a string for every cell.
  checkMarks(text, '\n', MAX_ROWS, 'rows');
  checkMarks(text, delimiter, MAX_CELLS, 'cells');
  const rows = split(text, delimiter)
    .map((cells, at) => ({ line: at + 1, time: cells.splice(timeAt, timeWidth).join(' '), cells }))
    .slice(firstRow)
    // Totals, notes and repeated headings have no time. A damaged time still starts like one.
    .filter(({ time, cells }) =>
      /^\W?\d/.test(time)
        ? cells.some(Boolean)
        : /\d:\d\d|\d{4}$/.test(time) && cells.some(readSize),
    );
  return {
    lines: rows.map(({ line }) => line),
    times: dated ? timesOf(rows) : timesOfClocks(timesBy(rows, [readClock])[0]),
    columns: columnsOf(rows, headings),
    delimiter,
  };
}

function columnsOf(rows: readonly Row[], headings: readonly string[]): Column[] {
  const widths = rows.map(({ cells }) => cells.findLastIndex(Boolean) + 1);
  const width = widths.reduce((a, b) => Math.max(a, b), 0);
  checkCount(width, MAX_PROCESSES, 'series');
  checkCount(width * rows.length, MAX_CELLS, 'cells');
  const long = rows[widths.findIndex((each) => each > (headings.length || width))];
  if (long) {
    throw badTable(
      `Line ${long.line} has more cells than the table has headings.`,
      'Put quotes around numbers and names that have the separator in them.',
    );
  }
  return Array.from({ length: width }, (_, at) => ({
    heading: headings[at] ?? '',
    title: truncate(headings[at] ?? '', 60) || `column ${at + 2}`,
    cells: rows.map(({ cells }) => cells[at] ?? ''),
  }));
}

function split(text: string, delimiter: string, preview = 0): string[][] {
  // What `date` prints is one cell, spaces and all.
  const quoted =
    delimiter === ' ' ? text.replaceAll(new RegExp(`^${DATE_OUTPUT}`, 'gm'), '"$&"') : text;
  const { data } = Papa.parse<string[]>(quoted, { delimiter, newline: '\n', preview });
  return data.map((cells) =>
    delimiter === ' ' ? joinUnits(cells.map(tidied).filter(Boolean)) : cells.map(tidied),
  );
}

/** A quote after a space is not CSV's own, so the library leaves it in place. */
function tidied(cell: string): string {
  if (!/[^ -~]|["']/.test(cell)) return cell.trim();
  const plain = cell.normalize('NFKC').trim();
  return plain.replace(/^"(.*)"$|^'(.*)'$/s, '$1$2');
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

/**
 * Dates such as 01/02/2026 may parse in both orders. The rows settle it only if they run on from one
 * day into the next in one order, and leap a month in the other.
 */
function timesOf(rows: readonly Row[]): number[] {
  const isYearFirst = rows.every(({ time }) => /^\d{4}/.test(time));
  const readers = [timeReader('month'), ...(isYearFirst ? [] : [timeReader('day')])];
  const [times, other = times] = timesBy(rows, readers);
  const differing = rows.find((_, at) => times[at] !== other[at]);
  if (!differing) return times;
  const [unbroken, second] = [times, other].filter((each) =>
    each.toSorted((a, b) => a - b).every((ms, at, all) => ms - (all[at - 1] ?? ms) < DAY_MS),
  );
  if (!unbroken || second) throw eitherOrder(`Line ${differing.line}`, differing.time);
  return unbroken;
}

/** The rows' times, by each reader that can read them all. */
function timesBy(
  rows: readonly Row[],
  readers: readonly ((text: string) => number | null)[],
): [number[], ...number[][]] {
  const readings = readers.map((read) => rows.map(({ time }) => read(time)));
  const [first, ...others] = readings.filter((each): each is number[] => !each.includes(null));
  if (first) return [first, ...others];
  const bad = rows[Math.max(...readings.map((each) => each.indexOf(null)))];
  throw badTable(
    `Line ${bad?.line} has "${truncate(bad?.time ?? '', 60)}" where the other rows have a time.`,
    'Write times as `2026-06-17 03:00:00`.',
  );
}
