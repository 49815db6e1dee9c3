import { programNamedIn } from '../../../core/diagnosis/programs/identify.ts';
import { groupBy } from '../../../core/node/group-by.ts';
import { MIB, formatBytes, formatCount, truncate } from '../../../core/node/units.ts';
import { tooLarge } from '../../../core/profile/refusals.ts';
import { isHeap, isOtherMeasure, isPodCount, unitIn } from './column-measure.ts';
import { isOwnerLabel } from './labels.ts';
import {
  LEAST_BYTES,
  MAX_PROCESSES,
  SAME_PROCESS_RATIO,
  type Parts,
  type SizeAt,
  seriesParts,
} from './parts.ts';
import { ownersOf } from './series-name.ts';
import { type Spelled, readSize } from './sizes.ts';
import { type GridRow, type TimeGrid, badTable, readTimeGrid } from './time-grid.ts';

/** How exports spell a missing reading. */
const NO_VALUE = /^(|-+|–|—|null|nan|n\/?a|#n\/a|none|undefined|no data)$/i;

/** Nodes may be numbered, so these columns name series whatever they hold. */
const NODE_HEADING = /^(node|host|instance|server|machine|worker)([ _-]?(name|id|no|number))?$/i;
/** No kubelet is this small in bytes, and a leaking one is often this large in the kibibytes of `ps`. */
const LEAST_TYPICAL_BYTES = 32 * MIB;

interface Column {
  readonly at: number;
  readonly heading: string;
}

interface Series {
  readonly name: string;
  readonly points: readonly SizeAt[];
}

/** A table of times and sizes, with a column for each series or a column that names them. */
export function readTimeTable(text: string): Parts[] {
  const grid = readTimeGrid(text);
  if (!grid) return [];
  const { numeric, naming } = columnsOf(grid);
  const pods = numeric.find(({ heading }) => isPodCount(heading));
  const sizes = sizeColumns(numeric.filter((column) => column !== pods));
  const groups = groupBy(grid.rows, namer(naming, sizes.length === 1));
  if (groups.size * sizes.length > MAX_PROCESSES)
    throw tooLarge(`${formatCount(MAX_PROCESSES)} series`);

  const bytesByColumn = new Map(sizes.map((column) => [column, bytesOf(grid, column)]));
  checkUnit(grid, bytesByColumn);
  const series = [...groups].flatMap(([name, rows]) =>
    [...bytesByColumn].flatMap(([column, bytes]): Series[] => {
      const points = rows.flatMap((row) => pointOf(row, bytes?.get(row), pods));
      checkOneProcess(points);
      // Over a lone column of values, the heading names no node.
      const isLone = naming.length > 0 && sizes.length === 1;
      const heading = isLone ? (programNamedIn(column.heading)?.program ?? '') : column.heading;
      return points.length > 0 ? [{ name: `${name} ${heading}`.trim(), points }] : [];
    }),
  );
  const unread = sizes.filter((column) => !bytesByColumn.get(column));
  const owners = ownersOf(series.map(({ name }) => name));
  const lost =
    series.length === 0 ? unread[0] : unread.find(({ heading }) => /kubelet/i.test(heading));
  if (lost) throw noUnit(lost);
  if (series.length === 0) throw noSizes(numeric[0]);
  const names = numeric
    .filter((column) => column !== pods && !bytesByColumn.get(column))
    .map(titleOf);
  const notes = [
    ...grid.notes,
    ...(names.length > 0 ? [{ kind: 'columns-left-out', names } as const] : []),
  ];
  return series.map(({ points }, at) => {
    const parts = seriesParts(points);
    return { ...owners[at], ...parts, notes: [...notes, ...(parts.notes ?? [])] };
  });
}

/** Go's heap is a part of RSS, so it stands in only where the table has nothing better. */
function sizeColumns(numeric: readonly Column[]): Column[] {
  const sizes = numeric.filter(({ heading }) => !isOtherMeasure(heading));
  const whole = sizes.filter(({ heading }) => !isHeap(heading));
  return whole.length > 0 ? whole : sizes;
}

/** Headings such as `node` and `namespace` say what their cells name, as labels do. */
function namer(naming: readonly Column[], isLone: boolean): (row: GridRow) => string {
  const labels = naming.map(({ heading }) =>
    NODE_HEADING.test(heading) ? 'node' : heading.toLowerCase(),
  );
  if (
    !isLone ||
    naming.length === 0 ||
    !labels.every(isOwnerLabel) ||
    new Set(labels).size < labels.length
  )
    return ({ cells }) => naming.map(({ at }) => cells[at]).join(' ');
  return ({ cells }) =>
    `{${naming.map(({ at }, index) => `${labels[index]}=${JSON.stringify(cells[at] ?? '')}`).join(',')}}`;
}

/** Bare numbers are bytes only if some column of them is too large to be anything else. */
function checkUnit(
  { rows }: TimeGrid,
  bytesByColumn: ReadonlyMap<Column, ReadonlyMap<GridRow, number> | null>,
): void {
  const bare = [...bytesByColumn].filter(
    ([{ at, heading }, bytes]) =>
      bytes &&
      unitIn(heading) === null &&
      !rows.some(({ cells }) => readSize(cells[at] ?? '')?.unitBytes),
  );
  const isLarge = bare.some(([, bytes]) => {
    const values = [...(bytes?.values() ?? [])].filter(Boolean);
    return values.filter((value) => value >= LEAST_TYPICAL_BYTES).length > values.length / 2;
  });
  if (bare[0] && !isLarge) throw noUnit(bare[0][0]);
}

function columnsOf({ headings, rows }: TimeGrid): { numeric: Column[]; naming: Column[] } {
  const width = rows.reduce(
    (most, { cells }) => Math.max(most, cells.findLastIndex(Boolean) + 1),
    0,
  );
  if (width > MAX_PROCESSES) throw tooLarge(`${formatCount(MAX_PROCESSES)} series`);
  const long = rows.find(
    ({ cells }) => headings.length > 0 && cells.slice(headings.length).some(Boolean),
  );
  if (long) {
    throw badTable(
      `Line ${long.line} has more cells than the table has headings.`,
      'Put quotes around numbers and names that have the separator in them.',
    );
  }
  const votes = Array.from({ length: width }, () => ({ numbers: 0, words: 0 }));
  for (const { cells } of rows) {
    for (const [at, cell] of cells.entries()) {
      const vote = votes[at];
      if (vote && !NO_VALUE.test(cell))
        vote[readSize(cell) || /^[\d.,\s]+%$/.test(cell) ? 'numbers' : 'words']++;
    }
  }
  const columns = votes.map((vote, at) => ({ ...vote, at, heading: headings[at] ?? '' }));
  const isNaming = ({ at, words, heading }: (typeof columns)[number]): boolean =>
    // A column of remarks is mostly empty, and names nothing.
    (words > rows.length / 2 && !/^(notes?|comments?|remarks?)$/i.test(heading)) ||
    (NODE_HEADING.test(heading) &&
      width > 1 &&
      rows.every(({ cells }) => /^\d{1,6}$|^\d+(\.\d+){3}$/.test(cells[at] ?? '')));
  const naming = new Set(columns.filter(isNaming));
  return {
    numeric: columns.filter((column) => column.numbers > column.words && !naming.has(column)),
    naming: [...naming],
  };
}

/** Null if nothing says what unit the column is in, and it cannot be bytes. */
function bytesOf({ rows, delimiter }: TimeGrid, column: Column): Map<GridRow, number> | null {
  if (rows.some(({ cells }) => cells[column.at]?.endsWith('%'))) return null;
  const cells = rows.flatMap((row) => cellOf(row, column));
  const stated = unitIn(column.heading);
  const choices = cells.map(({ values, unitBytes }) =>
    values.map((value) => value * (unitBytes ?? stated ?? 1)),
  );
  const certain = choices.flatMap(([only, other]) => (only && other === undefined ? [only] : []));
  const typical = certain.sort((a, b) => a - b)[certain.length >> 1];
  const [first] = cells;
  const isDotted = delimiter !== ';' && cells.every(({ text }) => !text.includes(','));
  const hasUnit = stated !== null || cells.some(({ unitBytes }) => unitBytes !== null);
  if (first && typical === undefined && hasUnit && !isDotted && first.values.length > 1) {
    throw badTable(
      `Line ${first.row.line} has "${first.text}", in which the separator may mark thousands or decimals.`,
      'Export the values without formatting.',
    );
  }
  // The two readings of "1,234" are a thousand times apart, and the other cells show which is meant.
  const distance = (bytes: number): number => (typical ? Math.abs(Math.log(bytes / typical)) : 0);
  const bytes = choices.map((each) => each.reduce((a, b) => (distance(b) < distance(a) ? b : a)));
  if (!hasUnit && bytes.every((value) => value < LEAST_BYTES)) return null;
  return new Map(cells.map(({ row }, at) => [row, bytes[at] ?? 0]));
}

function cellOf(row: GridRow, column: Column): (Spelled & { row: GridRow; text: string })[] {
  const text = row.cells[column.at] ?? '';
  if (NO_VALUE.test(text)) return [];
  const size = readSize(text);
  if (size?.values.every((value) => value <= Number.MAX_SAFE_INTEGER))
    return [{ values: size.values, unitBytes: size.unitBytes, row, text }];
  throw badTable(
    `Line ${row.line} has "${truncate(text, 60)}" under \`${titleOf(column)}\`, which is not a size.`,
    'Write sizes as `125829120` or `120 MiB`, and leave a missing one empty.',
  );
}

/** A panel shows a process that was not running as 0. */
function pointOf(
  { atMs, cells }: GridRow,
  rssBytes: number | undefined,
  pods: Column | undefined,
): SizeAt[] {
  const count = pods && readSize(cells[pods.at] ?? '')?.values[0];
  return rssBytes ? [{ atMs, rssBytes, pods: count }] : [];
}

/** A time can repeat, as when clocks go back. With sizes far apart, the rows are of different processes. */
function checkOneProcess(points: readonly SizeAt[]): void {
  const bytesByTime = new Map<number, number>();
  for (const { atMs, rssBytes } of points) {
    const other = bytesByTime.get(atMs) ?? rssBytes;
    bytesByTime.set(atMs, rssBytes);
    if (Math.max(other, rssBytes) <= SAME_PROCESS_RATIO * Math.min(other, rssBytes)) continue;
    throw badTable(
      `One series has both ${formatBytes(other)} and ${formatBytes(rssBytes)} at ${new Date(atMs).toISOString()}.`,
      'If those are of different nodes, export the column that names them too.',
    );
  }
}

function titleOf({ at, heading }: Column): string {
  return truncate(heading, 60) || `column ${at + 2}`;
}

function noSizes(column: Column | undefined): Error {
  const other = column ? ` \`${titleOf(column)}\` measures something else.` : '';
  return badTable(
    `The table has no column of a process's memory sizes.${other}`,
    "Export a panel of the process's RSS.",
  );
}

function noUnit(column: Column): Error {
  return badTable(
    `The numbers under \`${titleOf(column)}\` are too small to be bytes, and have no unit.`,
    `Put the unit in the heading, as in \`${titleOf(column)} (KiB)\` for figures from \`ps\`, or \`(MiB)\` or \`(bytes)\`.`,
  );
}
