import { basename, dirname } from 'node:path';
import { sumBy } from 'es-toolkit/math';
import { groupBy } from '../../../core/node/group-by.ts';
import { attempt, type Problem, ProblemError } from '../../../core/node/problem.ts';
import type { Gap } from '../../../core/node/snapshot.ts';
import { formatBytes } from '../../../core/node/units.ts';
import { MAX_FILE_BYTES } from '../../../core/profile/limits.ts';
import { checkCount, tooLarge } from '../../../core/profile/refusals.ts';
import { ungzip } from '../../../core/profile/unpack.ts';
import { naming, within } from '../../../platform/files/user-file.ts';
import type { NamedBytes } from '../../../platform/files/write-report.ts';
import type { SavedSnapshot } from '../saved-snapshot.ts';
import { isArchive, readArchive } from './archive.ts';
import { assembleByProcess } from './by-process.ts';
import { readSavedFiles, type SavedFile, type FileSource } from './saved-file.ts';
import { assemble, timeInName } from './snapshot-assembly.ts';

const PARTS = ['heap', 'goroutine', 'metrics', 'summary', 'node', 'configz'] as const;
/** Hidden files, what macOS adds to an archive, and pictures and reports. */
export const CLUTTER = /(^|\/)(\.[^./]|__MACOSX(\/|$))|\.(svg|png|html|md)$/i;

/** In an archive or a folder. Each of its files may tell of thousands. */
const MAX_PROCESSES_IN_ALL = 50_000;

/** A file's own content, or the snapshots in it if it is an archive. */
interface Opened {
  readonly files: readonly SavedFile[];
  readonly snapshots: readonly SavedSnapshot[];
  /** An archive's files stay in memory, inflated. */
  readonly heldBytes: number;
}

export function inMemory({ name, bytes }: NamedBytes): FileSource {
  return { path: name, read: () => Promise.resolve(bytes) };
}

/** For files that someone picked out: each must be readable. */
export async function readNamed(sources: readonly FileSource[]): Promise<SavedSnapshot[]> {
  const opened: Opened[] = [];
  for (const source of sources) opened.push(await open(source, true));
  return snapshotsOf(opened, []);
}

/** For a message's files. One that cannot be read spoils no other, and all share one archive's room. */
export async function readDropped(
  files: readonly NamedBytes[],
): Promise<{ snapshots: SavedSnapshot[]; unread: Problem[] }> {
  const opened: Opened[] = [];
  const unread: Problem[] = [];
  let heldBytes = 0;
  for (const file of files) {
    const read = await attempt(open(inMemory(file), true));
    if (read.ok) opened.push(read.value);
    else unread.push(read.problem);
    heldBytes += read.ok ? read.value.heldBytes : 0;
    if (heldBytes > MAX_FILE_BYTES)
      throw tooLarge(`${formatBytes(MAX_FILE_BYTES)} for a message's archives, inflated`);
  }
  if (opened.length === 0 && unread[0]) throw new ProblemError(unread[0]);
  return { snapshots: oldestFirst(snapshotsOf(opened, [])), unread };
}

/** For whatever lies in one folder: a bad file becomes a gap in its snapshot. */
export async function readFolder(
  sources: readonly FileSource[],
  opensArchives = true,
): Promise<SavedSnapshot[]> {
  const opened: Opened[] = [];
  const gaps: Gap[] = [];
  let processes = 0;
  for (const source of sources) {
    const read = await attempt(open(source, opensArchives));
    if (read.ok) opened.push(read.value);
    else gaps.push(...gapOf(source.path, read.problem));
    processes += read.ok ? read.value.files.length : 0;
    checkProcesses(processes);
  }
  // A snapshot of nothing but failed saves still has their causes to tell.
  return opened.length === 0 && gaps.length > 0
    ? [assemble([], gaps, timeInName(dirname(sources[0]?.path ?? '')))]
    : snapshotsOf(opened, gaps);
}

function snapshotsOf(opened: readonly Opened[], gaps: readonly Gap[]): SavedSnapshot[] {
  const loose = opened.flatMap(({ files }) => files);
  return [...opened.flatMap(({ snapshots }) => snapshots), ...assembleByProcess(loose, gaps)];
}

async function open(source: FileSource, opensArchives: boolean): Promise<Opened> {
  const { path } = source;
  const raw = await source.read();
  const bytes = within(path, () => ungzip(raw));
  if (!opensArchives || !isArchive(bytes))
    return { files: readSavedFiles(source, bytes), snapshots: [], heldBytes: 0 };

  const entries = await readArchive(bytes).catch((error: unknown) => {
    throw naming(path, error);
  });
  const inside = entries
    .filter(({ name }) => !CLUTTER.test(name))
    .map(({ name, bytes: content }) => inMemory({ name: `${path}/${name}`, bytes: content }))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
  const snapshots: SavedSnapshot[] = [];
  for (const folder of groupBy(inside, (each) => dirname(each.path)).values()) {
    snapshots.push(...(await readFolder(folder, false)));
    checkProcesses(snapshots.length);
  }
  const heldBytes = sumBy(entries, (entry) => entry.bytes.length);
  if (snapshots.length > 0) return { files: [], snapshots, heldBytes };
  throw new ProblemError({
    code: 'no-snapshots',
    cause: `There is no profile or metrics file in the archive \`${path}\`.`,
    next: 'If it holds further archives, unpack it first.',
  });
}

function checkProcesses(count: number): void {
  checkCount(count, MAX_PROCESSES_IN_ALL, 'processes in one archive or folder');
}

/** Notes lie in folders too: a file is missed only if it was meant to be a part. */
function gapOf(path: string, problem: Problem): Gap[] {
  const isFailedSave = /^(saved-error|file-(mangled|cut-off|too-large))$/.test(problem.code);
  const named = PARTS.find((name) => basename(path).toLowerCase().includes(name));
  const part = problem.code === 'bad-table' ? 'history' : (named ?? (isFailedSave ? 'heap' : null));
  return part ? [{ part, problem }] : [];
}

/** A snapshot with no time keeps its place: the order given is the best there is. */
export function oldestFirst(snapshots: readonly SavedSnapshot[]): SavedSnapshot[] {
  const dated = snapshots
    .filter(({ observedAtMs }) => observedAtMs !== null)
    .sort((a, b) => (a.observedAtMs ?? 0) - (b.observedAtMs ?? 0));
  let next = 0;
  return snapshots.map((snapshot) =>
    snapshot.observedAtMs === null ? snapshot : (dated[next++] ?? snapshot),
  );
}
