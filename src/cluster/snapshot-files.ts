import { mkdir, readdir, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { attempt, messageOf, type Problem, ProblemError } from '../problem.ts';
import type { Gap, RawSnapshot, Snapshot, SnapshotPart } from './snapshot.ts';
import { identifyPart, type Parts } from './snapshot-part.ts';
import { readUserFile, unreadable, within } from './user-file.ts';

const FILE_NAMES: Readonly<Record<SnapshotPart, string>> = {
  heap: 'heap.pb.gz',
  goroutine: 'goroutine.pb.gz',
  metrics: 'metrics.txt',
  summary: 'summary.json',
  node: 'node.json',
  configz: 'configz.json',
};
const PARTS = Object.keys(FILE_NAMES) as SnapshotPart[];

/** Writes a new folder `dir/TIME`, or `TIME-2` if that is taken, and returns it. */
export async function saveSnapshot(dir: string, atMs: number, raw: RawSnapshot): Promise<string> {
  try {
    await mkdir(dir, { recursive: true });
    const folder = await newFolder(
      join(dir, new Date(atMs).toISOString().replaceAll(/[-:]|\.\d+/g, '')),
    );
    for (const part of PARTS) {
      const body = raw[part];
      if (body) await writeFile(join(folder, FILE_NAMES[part]), body, { flag: 'wx' });
    }
    return folder;
  } catch (error) {
    const cause = `Cannot save the snapshot in \`${dir}\`: ${messageOf(error)}.`;
    const next = 'Give a folder that you may write to.';
    throw new ProblemError({ code: 'file-unwritable', cause, next }, { cause: error });
  }
}

async function newFolder(path: string): Promise<string> {
  for (let copy = 1; ; copy++) {
    const folder = copy === 1 ? path : `${path}-${copy}`;
    try {
      await mkdir(folder);
      return folder;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    }
  }
}

/**
 * Reads files, snapshot folders and folders of snapshot folders, oldest first. A file that was named
 * must be readable; a bad one that was found in a folder becomes a gap in its snapshot.
 */
export async function readSnapshots(...paths: string[]): Promise<Snapshot[]> {
  const named: SavedFile[] = [];
  const snapshots: Snapshot[] = [];
  for (const path of new Set(paths)) {
    const stats = await stat(path).catch((error: unknown) => {
      throw unreadable(path, error);
    });
    if (stats.isDirectory()) snapshots.push(...(await readSeries(path)));
    else named.push(await readSavedFile(path));
  }
  snapshots.push(...assembleAll(named, []));
  return oldestFirst(snapshots);
}

/** Without a time on each, the order given is the best there is. */
function oldestFirst(snapshots: Snapshot[]): Snapshot[] {
  const dated = snapshots.filter(({ observedAtMs }) => observedAtMs !== null);
  dated.sort(
    (a, b) =>
      (b.observedAtMs ?? 0) - (a.observedAtMs ?? 0) || snapshots.indexOf(b) - snapshots.indexOf(a),
  );
  return snapshots.map((snapshot) =>
    snapshot.observedAtMs === null ? snapshot : (dated.pop() ?? snapshot),
  );
}

interface SavedFile {
  readonly path: string;
  readonly parts: Parts;
}

async function readSavedFile(path: string): Promise<SavedFile> {
  const bytes = await readUserFile(path);
  return { path, parts: within(path, () => identifyPart(bytes)) };
}

async function readSeries(path: string): Promise<Snapshot[]> {
  const { files, folders } = await list(path);
  const snapshots = await readFolder(files);
  for (const folder of folders) snapshots.push(...(await readFolder((await list(folder)).files)));
  if (snapshots.length > 0) return snapshots;
  throw new ProblemError({
    code: 'no-snapshots',
    cause: `There is no profile or metrics file in \`${path}\` or in the folders directly below it.`,
    next: 'Give a profile, a snapshot folder, or a folder of snapshots from `kubelet-check capture`.',
  });
}

async function list(path: string): Promise<{ files: string[]; folders: string[] }> {
  const names = await readdir(path).catch((error: unknown) => {
    throw unreadable(path, error);
  });
  const listing = { files: [] as string[], folders: [] as string[] };
  for (const name of names.sort().filter((entry) => !/^(\.|__MACOSX$)/.test(entry))) {
    const stats = await stat(join(path, name)).catch(() => null);
    if (stats?.isFile()) listing.files.push(join(path, name));
    if (stats?.isDirectory()) listing.folders.push(join(path, name));
  }
  return listing;
}

async function readFolder(paths: readonly string[]): Promise<Snapshot[]> {
  const files: SavedFile[] = [];
  const gaps: Gap[] = [];
  for (const path of paths) {
    const read = await attempt(readSavedFile(path));
    if (read.ok) files.push(read.value);
    else gaps.push(...gapOf(path, read.problem));
  }
  if (files.length === 0 && gaps.length > 0)
    return [assemble([], gaps, timeInName(dirname(paths[0] ?? '')))];
  return assembleAll(files, gaps);
}

/** Notes and pictures lie in folders too: a file is missed only if it was meant to be a part. */
function gapOf(path: string, problem: Problem): Gap[] {
  if (/\.(svg|png|html|md|csv)$/i.test(path)) return [];
  const isFailedSave = ['saved-error', 'file-mangled', 'file-cut-off'].includes(problem.code);
  const named = PARTS.find((name) => basename(path).toLowerCase().includes(name));
  const part = named ?? (isFailedSave ? 'heap' : null);
  return part ? [{ part, problem }] : [];
}

/** Files of one kind that were made this close together are one profile in two formats. */
const SAME_MOMENT_MS = 1000;

/**
 * Sorts loose files into snapshots. The most numerous kind of file sets how many there are, and each
 * other file joins the one nearest in time; a file with no time joins by its position from the end.
 */
function group(files: readonly SavedFile[]): SavedFile[][] {
  const byKind = PARTS.map((part) => files.filter(({ parts }) => parts[part]));
  // Profiles of one kind and nothing else are a series, whatever their formats.
  const only = byKind.find((kind) => kind.length === files.length);
  if (only) return only.map((file) => [file]);

  const kinds = byKind.map(distinct);
  const [anchors = [], ...others] = kinds.sort((a, b) => b.length - a.length);
  const groups = anchors.map((anchor) => [anchor]);
  for (const kind of others) {
    for (const [at, file] of kind.entries()) {
      const distances = anchors.map(({ parts }) =>
        Math.abs((parts.atMs ?? NaN) - (file.parts.atMs ?? NaN)),
      );
      const nearest = distances.indexOf(Math.min(...distances));
      groups.at(nearest === -1 ? at - kind.length : nearest)?.push(file);
    }
  }
  return groups;
}

/** Oldest first, without second copies such as a text profile beside the protobuf one. */
function distinct(files: readonly SavedFile[]): SavedFile[] {
  const dated = files.filter(({ parts }) => parts.atMs !== undefined);
  if (dated.length === 0) return [...files];
  return dated
    .sort((a, b) => (a.parts.atMs ?? 0) - (b.parts.atMs ?? 0))
    .filter(
      ({ parts }, at) => (parts.atMs ?? 0) - (dated[at - 1]?.parts.atMs ?? 0) > SAME_MOMENT_MS,
    );
}

/** A time in a file's name wins, then one in its folder's, then what the content says. */
function assembleAll(files: readonly SavedFile[], gaps: readonly Gap[]): Snapshot[] {
  const groups = group(files);
  const folders = groups.map(([anchor]) => dirname(resolve(anchor?.path ?? '')));
  return groups.map((members, at) => {
    const folder = folders[at] ?? '';
    const hasFolderToItself = folders.indexOf(folder) === folders.lastIndexOf(folder);
    const times = members.flatMap(({ parts }) => parts.atMs ?? []);
    const atMs =
      timeInName(members[0]?.path ?? '') ??
      (hasFolderToItself ? timeInName(folder) : null) ??
      (times.length > 0 ? Math.max(...times) : null);
    return assemble(members, gaps, atMs);
  });
}

function assemble(
  files: readonly SavedFile[],
  gaps: readonly Gap[],
  atMs: number | null,
): Snapshot {
  const part = <K extends keyof Parts>(key: K): NonNullable<Parts[K]> | null =>
    files.findLast(({ parts }) => parts[key] !== undefined)?.parts[key] ?? null;
  const [metrics, node] = [part('metrics'), part('node')];
  return {
    cluster: null,
    nodeName: part('nodeName'),
    observedAtMs: atMs,
    kubeletVersion: node?.kubeletVersion ?? metrics?.kubeletVersion ?? null,
    node,
    reading: metrics && { ...metrics.reading, atMs: atMs ?? 0 },
    heap: part('heap'),
    goroutines: part('goroutine'),
    memory: part('summary'),
    config: part('configz'),
    gaps: gaps.filter((gap) => gap.part === 'history' || !part(gap.part)),
  };
}

/** `20261225T085501Z`, or the same with separators. */
function timeInName(path: string): number | null {
  const match = /(\d{4})-?(\d\d)-?(\d\d)T(\d\d)[-:_]?(\d\d)[-:_]?(\d\d)Z/.exec(basename(path));
  const atMs = match
    ? Date.parse(`${match.slice(1, 4).join('-')}T${match.slice(4).join(':')}Z`)
    : NaN;
  return Number.isNaN(atMs) ? null : atMs;
}
