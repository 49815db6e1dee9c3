// The sizes in a paste, as the series of each program and as the holders of the node's memory.
import { maxBy, uniqBy } from 'es-toolkit/array';
import { sumBy } from 'es-toolkit/math';
import type { FileNote } from '../../../core/node/file-note.ts';
import { groupBy } from '../../../core/node/group-by.ts';
import type { CauseKind, Holder } from '../../../core/node/node-cause.ts';
import { MIB } from '../../../core/node/units.ts';
import type { Measured, NodeFacts, ProcessSize } from './form.ts';
import type { Parts } from './parts.ts';
import { pastedParts } from './series.ts';

/** A node has one of each, so these are judged one by one. Of the rest, only the largest few are. */
const DAEMONS = new Set([undefined, 'kubelet', 'containerd', 'cri-o', 'kube-proxy']);
const LARGEST = 3;
const MAX_HOLDERS = 30;
/** Two processes of this size are hardly ever equal, but a list of threads repeats their process's. */
const THREADS_FROM_BYTES = 64 * MIB;
const IN_POD = /kubepods|^(cri-containerd|crio|docker)-[\da-f]{8}/;
/** By program or unit. k3s and its like run the kubelet in their one process. */
const KINDS: readonly (readonly [RegExp, CauseKind])[] = [
  [/^(kubelet|k3s(-server|-agent)?|kubelite)$/, 'kubelet'],
  [/^(runtime|containerd|cri-o|conmon|dockerd)(-shim.*)?$/, 'runtime'],
];

export interface Sighting extends Measured {
  /** Tells apart the listings in the text. */
  readonly listing: number;
}

type Row = ProcessSize & Pick<Sighting, 'atMs' | 'listing'> & { readonly count?: number };
type Rows = readonly [Row, ...Row[]];

/** For the sightings of one node. */
export function processesOf(
  seen: readonly Sighting[],
  isNodeKnown: boolean,
): NodeFacts & { processes: Parts[] } {
  const all = withShims(
    seen.flatMap(({ process, atMs, listing }) =>
      process && isTelling(process) ? { atMs, listing, ...process } : [],
    ),
  );
  const listed = new Set(all.flatMap(({ isCgroup, program }) => (isCgroup ? [] : [program])));
  // A process's own size says more than its unit's.
  const rows = all.filter(({ isCgroup, program }) => !isCgroup || !listed.has(program));
  const daemons = uniqBy(
    rows.filter(({ program }) => DAEMONS.has(program)),
    ({ program, listing, bytes, wasKilled }) => `${program} ${listing} ${bytes} ${wasKilled}`,
  );
  const others = rows.filter(
    ({ program }) => !DAEMONS.has(program) && !/^(\?|kubepods.*)$/.test(program ?? ''),
  );
  const largest = [...groupBy(others, ({ program }) => program).values()]
    .map(totalsOf)
    .sort((a, b) => latestBytes(b) - latestBytes(a))
    .slice(0, LARGEST);
  const series = [
    ...groupBy(daemons, ({ program, pid }) => `${program} ${pid}`).values(),
    ...largest,
  ];
  return {
    processes: series.flatMap((same) => partsOf(same, isNodeKnown)),
    holders: holdersOf(all),
    host: sizeOfNode(all),
  };
}

/** The kernel prefers to kill a pod, whatever filled the node, so only a daemon is judged for being killed. */
function isTelling({ program, bytes, wasKilled }: ProcessSize): boolean {
  return bytes > 0 && program !== 'grep' && (!wasKilled || DAEMONS.has(program));
}

/** A node has one containerd. Of a listing's rows that read `containe+`, all but the largest are shims. */
function withShims(rows: readonly Row[]): Row[] {
  const runtimes = rows.filter(({ program }) => program === 'containerd');
  const shims = new Set(
    [...groupBy(runtimes, ({ listing }) => listing).values()].flatMap((same) =>
      same
        .sort((a, b) => Number(!!a.cutName) - Number(!!b.cutName) || b.bytes - a.bytes)
        // Its threads repeat its size.
        .filter(({ cutName, bytes }) => cutName && bytes !== same[0].bytes),
    ),
  );
  return rows.map((row) =>
    shims.has(row) ? { ...row, program: 'containerd-shim', cutName: undefined } : row,
  );
}

/** One row for each listing, with the sum of its processes. One that is listed twice counts once. */
function totalsOf(rows: readonly Row[]): readonly Row[] {
  if (rows.length === 1) return rows;
  const totals = [...groupBy(rows, ({ listing }) => listing).values()].map((same) => {
    const idOf = (row: Row): unknown =>
      row.pid ?? (row.isCgroup ? `${row.unit} ${row.program}` : row);
    const distinct = uniqBy(uniqBy(same.toReversed(), idOf), (row) =>
      row.bytes < THREADS_FROM_BYTES ? row : row.bytes,
    );
    return { ...same[0], count: distinct.length, bytes: sumBy(distinct, ({ bytes }) => bytes) };
  });
  return totals.every(({ atMs }) => atMs) ? totals : totals.slice(-1);
}

function latestBytes(rows: readonly Row[]): number {
  return rows.at(-1)?.bytes ?? 0;
}

function partsOf(rows: readonly Row[], isNodeKnown: boolean): Parts[] {
  const { program, cutName, isCgroup, wasKilled, count = 1 } = rows.at(-1) ?? {};
  const notes: FileNote[] = [];
  if (program && cutName) notes.push({ kind: 'cut-name', text: cutName, program });
  if (count > 1) notes.push({ kind: 'summed', count });
  if (isCgroup) notes.push({ kind: 'cgroup' });
  if (wasKilled) notes.push({ kind: 'crashed', reason: 'Out of memory' });
  // The kernel's report lists its victim twice.
  const sizes = (wasKilled ? rows.slice(-1) : rows).map(({ atMs, bytes }) => ({
    atMs,
    rssBytes: bytes,
  }));
  return pastedParts(sizes, isNodeKnown).map((parts) => ({
    ...parts,
    program,
    notes: [...notes, ...(parts.notes ?? [])],
  }));
}

/** Units and processes overlap, so of the two the list with the larger holder stands. */
function holdersOf(rows: readonly Row[]): Holder[] | undefined {
  // The pods of `kubectl top` have no unit, and are on any node.
  const latest = rows.filter(
    ({ atMs, isCgroup, unit }) => atMs === rows.at(-1)?.atMs && (unit ?? !isCgroup),
  );
  const lists = [...groupBy(latest, ({ isCgroup }) => isCgroup).values()].map((list) =>
    [...groupBy(list, (row) => JSON.stringify(ownerOf(row))).values()]
      .map((same) => ({ bytes: heldBy(same), ...ownerOf(same[0]) }))
      .sort((a, b) => b.bytes - a.bytes)
      .slice(0, MAX_HOLDERS),
  );
  return maxBy(lists, ([largest]) => largest?.bytes ?? 0);
}

/** Without its unit, a process may be in a pod or outside them. */
function ownerOf({ program = '', unit, pid }: Row): Omit<Holder, 'bytes'> {
  if (unit && IN_POD.test(unit)) return { kind: 'workloads', name: null };
  const kind = KINDS.find(([names]) => names.test(program))?.[1];
  // `ps` shows no unit for a pod's process unless systemd runs the pods' cgroups.
  if (kind || !unit || (unit === '-' && pid))
    return { kind: kind ?? 'unaccounted', name: program || null };
  return { kind: 'host', name: /[^/]+\.service/.exec(unit)?.[0] ?? program };
}

/** Two kubelets in one listing are of two nodes. */
function heldBy(rows: Rows): number {
  if (!DAEMONS.has(rows[0].program) || rows[0].unit) return latestBytes(totalsOf(rows));
  return maxBy(rows, ({ bytes }) => bytes).bytes;
}

/** `%MEM` has one decimal, so only a share of 1% or more gives the node's size well enough. */
function sizeOfNode(rows: readonly Row[]): NodeFacts['host'] {
  const shared = rows.filter(({ shareOfNode = 0 }) => shareOfNode >= 0.01);
  const { bytes = 0, shareOfNode } = maxBy(shared, (row) => row.bytes) ?? {};
  return shareOfNode ? { totalBytes: Math.round(bytes / shareOfNode) } : undefined;
}
