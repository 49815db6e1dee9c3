import { mkdir, readdir, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, ProblemError } from '../../../core/node/problem.ts';
import type { RawSnapshot, SnapshotPart } from '../../../core/node/snapshot.ts';
import { readUserFile, reading, STANDARD_INPUT } from '../../../platform/files/user-file.ts';
import type { SavedSnapshot } from '../saved-snapshot.ts';
import type { FileSource } from './saved-file.ts';
import { CLUTTER, inMemory, oldestFirst, readFolder, readNamed } from './sources.ts';

/** Enough for a folder of nodes, each a folder of snapshots. */
const MAX_DEPTH = 2;

const FILE_NAMES: Readonly<Record<SnapshotPart, string>> = {
  heap: 'heap.pb.gz',
  goroutine: 'goroutine.pb.gz',
  metrics: 'metrics.txt',
  summary: 'summary.json',
  node: 'node.json',
  configz: 'configz.json',
};

/** Writes a new folder `dir/TIME`, or `TIME-2` if that is taken, and returns it. */
export async function saveSnapshot(dir: string, atMs: number, raw: RawSnapshot): Promise<string> {
  try {
    await mkdir(dir, { recursive: true });
    const folder = await newFolder(
      join(dir, new Date(atMs).toISOString().replaceAll(/[-:]|\.\d+/g, '')),
    );
    for (const [part, name] of Object.entries(FILE_NAMES)) {
      const body = raw[part as SnapshotPart];
      if (body) await writeFile(join(folder, name), body, { flag: 'wx' });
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
 * Reads files, archives, folders and standard input, oldest first. A file that was named must be
 * readable; a bad one that was found in a folder becomes a gap in its snapshot.
 */
export async function listSnapshots(...paths: string[]): Promise<SavedSnapshot[]> {
  const named: FileSource[] = [];
  const found: SavedSnapshot[][] = [];
  for (const path of new Set(paths)) {
    const stats = path === STANDARD_INPUT ? null : await reading(path, () => stat(path));
    if (stats?.isDirectory()) found.push(await readSeries(path));
    else if (stats?.isFile()) named.push(onDisk(path));
    // A pipe can be read only once.
    else named.push(inMemory({ name: stats ? path : 'stdin', bytes: await readUserFile(path) }));
  }
  return oldestFirst([...found, await readNamed(named)].flat());
}

function onDisk(path: string): FileSource {
  return { path, read: () => readUserFile(path) };
}

async function readSeries(path: string): Promise<SavedSnapshot[]> {
  const snapshots = await readTree(path, MAX_DEPTH);
  if (snapshots.length > 0) return snapshots;
  throw new ProblemError({
    code: 'no-snapshots',
    cause: `There is no profile or metrics file in \`${path}\` or in the two levels of folders below it.`,
    next: 'Give a profile, a snapshot folder, or a folder of snapshots from `kubelet-check capture`.',
  });
}

async function readTree(path: string, depth: number): Promise<SavedSnapshot[]> {
  const names = await reading(path, () => readdir(path));
  const files: FileSource[] = [];
  const below: SavedSnapshot[][] = [];
  for (const name of names.sort().filter((entry) => !CLUTTER.test(entry))) {
    const inner = join(path, name);
    const stats = await stat(inner).catch(() => null);
    if (stats?.isFile()) files.push(onDisk(inner));
    if (stats?.isDirectory() && depth > 0) below.push(await readTree(inner, depth - 1));
  }
  return [await readFolder(files), ...below].flat();
}
