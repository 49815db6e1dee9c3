import { minBy, partition } from 'es-toolkit/array';
import { median } from 'es-toolkit/math';
import { programNamedIn } from '../../../core/diagnosis/programs/identify.ts';
import { groupBy } from '../../../core/node/group-by.ts';
import { formatBytes, isoTime, MIB, truncate } from '../../../core/node/units.ts';
import { checkCount } from '../../../core/profile/refusals.ts';
import { isHeap, isOtherMeasure, isPodCount, unitIn } from './column-measure.ts';
import { isOwnerLabel, ownersOfLegends } from './owners.ts';
import { LEAST_BYTES, MAX_PROCESSES, type Parts, SAME_PROCESS_RATIO } from './parts.ts';
import { seriesParts, type SizeAt } from './series.ts';
import { readSize } from './sizes.ts';
import { type Column, readTimeGrid, type TimeGrid } from './time-grid.ts';
import { badTable } from './times.ts';

/** How exports spell a missing reading. */
const NO_VALUE = /^(|-+|–|—|null|nan|n\/?a|#n\/a|none|undefined|no data)$/i;

/** Nodes may be numbered, so these columns name series whatever they hold. */
const NODE_HEADING = /^(node|host|instance|server|machine|worker)([ _-]?(name|id|no|number))?$/i;
/** No kubelet is this small in bytes, and a leaking one is often this large in the kibibytes of `ps`. */
const LEAST_TYPICAL_BYTES = 32 * MIB;

interface SizeColumn extends Column {
  /** For each row. A missing reading is 0, as is a process that was not running. */
  readonly bytes: readonly number[];
  readonly hasUnit: boolean;
}

/** A table of times and sizes, with a column for each series or a column that names them. */
export function readTimeTable(text: string): Parts[] {
  const grid = readTimeGrid(text);
  if (!grid) return [];
  const byRole = groupBy(grid.columns, (column) => roleOf(column, grid.columns.length));
  const [naming = [], numeric = []] = [byRole.get('names'), byRole.get('numbers')];
  const sizes = sizeColumns(grid, numeric);
  const rowsByName = groupBy(grid.times.keys(), namer(naming, sizes.length === 1));
  checkCount(rowsByName.size * sizes.length, MAX_PROCESSES, 'series');
  const pods = byRole.get('pods')?.[0].cells.map((cell) => readSize(cell)?.values[0]);
  // Over a lone column of values, the heading names no node.
  const isLone = naming.length > 0 && sizes.length === 1;
  const series = [...rowsByName].flatMap(([name, rows]) =>
    sizes.flatMap(({ heading, bytes }) => {
      const points = rows
        .filter((at) => bytes[at])
        .map((at) => ({ atMs: grid.times[at] ?? 0, rssBytes: bytes[at] ?? 0, pods: pods?.[at] }));
      const legend = `${name} ${isLone ? (programNamedIn(heading)?.program ?? '') : heading}`;
      return points.length > 0 ? { legend: legend.trim(), parts: oneProcess(points) } : [];
    }),
  );
  if (series.length === 0) throw noSizes(numeric[0]);
  const used = new Set(sizes.map(({ cells }) => cells));
  const names = numeric.filter(({ cells }) => !used.has(cells)).map(({ title }) => title);
  const notes = names.length > 0 ? [{ kind: 'columns-left-out', names } as const] : [];
  const owners = ownersOfLegends(series.map(({ legend }) => legend));
  return series.map(({ parts }, at) => ({
    ...owners[at],
    ...parts,
    notes: [...notes, ...(parts.notes ?? [])],
  }));
}

function roleOf({ heading, cells }: Column, width: number): 'names' | 'pods' | 'numbers' | null {
  const filled = cells.filter((cell) => !NO_VALUE.test(cell));
  const words = filled.filter((cell) => !readSize(cell) && !/^[\d.,\s]+%$/.test(cell)).length;
  // A column of remarks is mostly empty, and names nothing.
  if (words > cells.length / 2 && !/^(notes?|comments?|remarks?)$/i.test(heading)) return 'names';
  const isOfNodes = width > 1 && NODE_HEADING.test(heading);
  if (isOfNodes && cells.every((cell) => /^\d{1,6}$|^\d+(\.\d+){3}$/.test(cell))) return 'names';
  if (words >= filled.length / 2) return null;
  return isPodCount(heading) ? 'pods' : 'numbers';
}

/** Headings such as `node` and `namespace` say what their cells name, as labels do. */
function namer(naming: readonly Column[], isLone: boolean): (row: number) => string {
  const labels = naming.map(({ heading }) =>
    NODE_HEADING.test(heading) ? 'node' : heading.toLowerCase(),
  );
  const areLabels = isLone && labels.every(isOwnerLabel) && new Set(labels).size === labels.length;
  return (row) =>
    naming
      .map(({ cells }, at) =>
        areLabels ? `${labels[at]}=${JSON.stringify(cells[row])}` : cells[row],
      )
      .join(' ');
}

function sizeColumns(grid: TimeGrid, numeric: readonly Column[]): SizeColumn[] {
  const ofMemory = numeric.filter(
    ({ heading, cells }) => !isOtherMeasure(heading) && !cells.some((cell) => cell.endsWith('%')),
  );
  // Go's heap is a part of RSS, so it stands in only where the table has nothing better.
  const whole = ofMemory.filter(({ heading }) => !isHeap(heading));
  const columns = (whole.length > 0 ? whole : ofMemory).map((each) => withBytes(grid, each));
  const [sizes, small] = partition(
    columns,
    ({ hasUnit, bytes }) => hasUnit || bytes.some((value) => value >= LEAST_BYTES),
  );
  // Bare numbers are bytes only if some column of them is too large to be anything else.
  const bare = sizes.filter(({ hasUnit }) => !hasUnit);
  const areBytes = bare.some(({ bytes }) => median(bytes.filter(Boolean)) >= LEAST_TYPICAL_BYTES);
  const lost =
    (areBytes ? undefined : bare[0]) ??
    small.find(({ heading }) => sizes.length === 0 || /kubelet/i.test(heading));
  if (!lost) return sizes;
  throw badTable(
    `The numbers under \`${lost.title}\` are too small to be bytes, and have no unit.`,
    `Put the unit in the heading, as in \`${lost.title} (KiB)\` for figures from \`ps\`, or \`(MiB)\` or \`(bytes)\`.`,
  );
}

function withBytes({ lines, delimiter }: TimeGrid, column: Column): SizeColumn {
  const { heading, title, cells } = column;
  const stated = unitIn(heading);
  let hasUnit = stated !== null;
  const choices = cells.map((cell, at) => {
    if (NO_VALUE.test(cell)) return [0];
    const size = readSize(cell);
    if (!size?.values.every((value) => value <= Number.MAX_SAFE_INTEGER)) {
      throw badTable(
        `Line ${lines[at]} has "${truncate(cell, 60)}" under \`${title}\`, which is not a size.`,
        'Write sizes as `125829120` or `120 MiB`, and leave a missing one empty.',
      );
    }
    hasUnit ||= size.unitBytes !== null;
    return size.values.map((value) => value * (size.unitBytes ?? stated ?? 1));
  });
  const doubtful = choices.findIndex((each) => each.length > 1);
  if (doubtful === -1) return { ...column, hasUnit, bytes: choices.map(([only = 0]) => only) };
  const typical = median(choices.filter(([only, other]) => only && !other).flat());
  if (!typical && hasUnit && (delimiter === ';' || cells.some((cell) => cell.includes(',')))) {
    throw badTable(
      `Line ${lines[doubtful]} has "${cells[doubtful]}", in which the separator may mark thousands or decimals.`,
      'Export the values without formatting.',
    );
  }
  // The two readings of "1,234" are a thousand times apart, and the other cells show which is meant.
  const distance = (bytes: number): number => (typical ? Math.abs(Math.log(bytes / typical)) : 0);
  return { ...column, hasUnit, bytes: choices.map((each) => minBy(each, distance) ?? 0) };
}

/** A time can repeat, as when clocks go back. With sizes far apart, the rows are of different processes. */
function oneProcess(points: SizeAt[]): Parts {
  points.sort((a, b) => a.atMs - b.atMs);
  for (const [at, { atMs, rssBytes }] of points.entries()) {
    const other = points[at - 1]?.atMs === atMs ? (points[at - 1]?.rssBytes ?? 0) : rssBytes;
    if (Math.max(other, rssBytes) <= SAME_PROCESS_RATIO * Math.min(other, rssBytes)) continue;
    throw badTable(
      `One series has both ${formatBytes(other)} and ${formatBytes(rssBytes)} at ${isoTime(atMs)}.`,
      'If those are of different nodes, export the column that names them too.',
    );
  }
  return seriesParts(points);
}

function noSizes(column: Column | undefined): Error {
  const other = column ? ` \`${column.title}\` measures something else.` : '';
  return badTable(
    `The table has no column of a process's memory sizes.${other}`,
    "Export a panel of the process's RSS.",
  );
}
