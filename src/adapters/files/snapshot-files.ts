import { mkdir, readdir, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { attempt, messageOf, type Problem, ProblemError } from '../../model/problem.ts';
import { assemble, assembleAll, timeInName } from './snapshot-assembly.ts';
import type { Gap, RawSnapshot, Snapshot, SnapshotPart } from '../../model/snapshot.ts';
import type { SavedSnapshot } from '../../services/ports/files.ts';
import { type SavedFile, readSavedFile } from './saved-file.ts';
import { unreadable } from './user-file.ts';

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
export async function listSnapshots(...paths: string[]): Promise<SavedSnapshot[]> {
  const named: SavedFile[] = [];
  const snapshots: SavedSnapshot[] = [];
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

/** The same with every profile in memory, for a short series. */
export async function readSnapshots(...paths: string[]): Promise<Snapshot[]> {
  const snapshots: Snapshot[] = [];
  for (const { loadProfiles, ...rest } of await listSnapshots(...paths)) {
    snapshots.push({ ...rest, ...(await loadProfiles()) });
  }
  return snapshots;
}

/** A snapshot with no time keeps its place: the order given is the best there is. */
function oldestFirst(snapshots: readonly SavedSnapshot[]): SavedSnapshot[] {
  const dated = snapshots
    .filter(({ observedAtMs }) => observedAtMs !== null)
    .sort((a, b) => (a.observedAtMs ?? 0) - (b.observedAtMs ?? 0));
  return snapshots.map((snapshot) =>
    snapshot.observedAtMs === null ? snapshot : (dated.shift() ?? snapshot),
  );
}

async function readSeries(path: string): Promise<SavedSnapshot[]> {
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

async function readFolder(paths: readonly string[]): Promise<SavedSnapshot[]> {
  const files: SavedFile[] = [];
  const gaps: Gap[] = [];
  for (const path of paths) {
    const read = await attempt(readSavedFile(path));
    if (read.ok) files.push(read.value);
    else gaps.push(...gapOf(path, read.problem));
  }
  // A snapshot of nothing but failed saves still has their causes to tell.
  const isAllGaps = files.length === 0 && gaps.length > 0;
  return isAllGaps
    ? [assemble([], gaps, timeInName(dirname(paths[0] ?? '')))]
    : assembleAll(files, gaps);
}

/** Notes and pictures lie in folders too: a file is missed only if it was meant to be a part. */
function gapOf(path: string, problem: Problem): Gap[] {
  if (/\.(svg|png|html|md|csv)$/i.test(path)) return [];
  const isFailedSave = ['saved-error', 'file-mangled', 'file-cut-off'].includes(problem.code);
  const named = PARTS.find((name) => basename(path).toLowerCase().includes(name));
  const part = named ?? (isFailedSave ? 'heap' : null);
  return part ? [{ part, problem }] : [];
}
