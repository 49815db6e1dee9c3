import { programNamedIn } from '../../../core/diagnosis/programs/identify.ts';
import { groupBy } from '../../../core/node/group-by.ts';
import { formatBytes, MIB, truncate } from '../../../core/node/units.ts';
import { checkCount } from '../../../core/profile/refusals.ts';
import { isHeap, isOtherMeasure, isPodCount, unitIn } from './column-measure.ts';
import { isOwnerLabel } from './owners.ts';
import { LEAST_BYTES, MAX_PROCESSES, type Parts, SAME_PROCESS_RATIO } from './parts.ts';
import { processesIn, seriesOfProcess } from './processes.ts';
import { type Labels, pairsText, PODS, RSS, type Sample } from './sample.ts';
import { readSize, type Spelled } from './sizes.ts';
import { badTable, type GridRow, readTimeGrid, type TimeGrid } from './time-grid.ts';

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

/** A table of times and sizes, with a column for each series or a column that names them. */
export function readTimeTable(text: string): Parts[] {
  const grid = readTimeGrid(text);
  if (!grid) return [];
  const { numeric, naming } = columnsOf(grid);
  const pods = numeric.find(({ heading }) => isPodCount(heading));
  const sizes = sizeColumns(numeric.filter((column) => column !== pods));
  const groups = groupBy(grid.rows, namer(naming, sizes.length === 1));
  checkCount(groups.size * sizes.length, MAX_PROCESSES, 'series');

  const bytesByColumn = new Map(sizes.map((column) => [column, bytesOf(grid, column)]));
  checkUnit(grid, bytesByColumn);
  // Over a lone column of values, the heading names no node.
  const isLone = naming.length > 0 && sizes.length === 1;
  function* samples(): Generator<Sample> {
    for (const [name, rows] of groups) {
      for (const [column, bytes] of bytesByColumn) {
        const heading = isLone ? (programNamedIn(column.heading)?.program ?? '') : column.heading;
        const labels = { legend: `${name} ${heading}`.trim(), id: column.at };
        for (const row of rows) yield* samplesOf(row, labels, bytes?.get(row), pods);
      }
    }
  }
  const processes = processesIn(samples());
  for (const process of processes) checkOneProcess(process.sizes);
  const unread = sizes.filter((column) => !bytesByColumn.get(column));
  const lost =
    processes.length === 0 ? unread[0] : unread.find(({ heading }) => /kubelet/i.test(heading));
  if (lost) throw noUnit(lost);
  if (processes.length === 0) throw noSizes(numeric[0]);
  const names = numeric
    .filter((column) => column !== pods && !bytesByColumn.get(column))
    .map(titleOf);
  const notes = [
    ...grid.notes,
    ...(names.length > 0 ? [{ kind: 'columns-left-out', names } as const] : []),
  ];
  return processes
    .flatMap(seriesOfProcess)
    .map((parts) => ({ ...parts, notes: [...notes, ...(parts.notes ?? [])] }));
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
    pairsText(naming.map(({ at }, index) => [labels[index] ?? '', cells[at] ?? '']));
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
  checkCount(width, MAX_PROCESSES, 'series');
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
function samplesOf(
  { atMs, cells }: GridRow,
  labels: Labels,
  rssBytes: number | undefined,
  pods: Column | undefined,
): Sample[] {
  if (!rssBytes) return [];
  const size = { labels, measure: RSS, value: rssBytes, atMs };
  const count = pods && readSize(cells[pods.at] ?? '')?.values[0];
  return count === undefined ? [size] : [size, { ...size, measure: PODS, value: count }];
}

/** A time can repeat, as when clocks go back. With sizes far apart, the rows are of different processes. */
function checkOneProcess(sizes: readonly Sample[]): void {
  const bytesByTime = new Map<number, number>();
  for (const { atMs = 0, value: rssBytes } of sizes) {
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
