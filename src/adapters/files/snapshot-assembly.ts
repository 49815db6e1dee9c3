import { basename, dirname, resolve } from 'node:path';
import type { Gap } from '../../model/snapshot.ts';
import type { SavedSnapshot } from '../../services/ports/files.ts';
import type { SavedFile, SavedParts } from './saved-file.ts';

const PARTS = ['heap', 'goroutine', 'metrics', 'summary', 'node', 'configz'] as const;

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
export function assembleAll(files: readonly SavedFile[], gaps: readonly Gap[]): SavedSnapshot[] {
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

export function assemble(
  files: readonly SavedFile[],
  gaps: readonly Gap[],
  atMs: number | null,
): SavedSnapshot {
  const part = <K extends keyof SavedParts>(key: K): NonNullable<SavedParts[K]> | null =>
    files.findLast(({ parts }) => parts[key] !== undefined)?.parts[key] ?? null;
  const [metrics, node] = [part('metrics'), part('node')];
  return {
    cluster: null,
    nodeName: part('nodeName'),
    observedAtMs: atMs,
    version: node?.kubeletVersion ?? metrics?.kubeletVersion ?? null,
    node,
    reading: metrics && { ...metrics.reading, atMs: atMs ?? 0 },
    loadProfiles: async () => ({
      heap: (await part('heap')?.()) ?? null,
      goroutines: (await part('goroutine')?.()) ?? null,
    }),
    memory: part('summary'),
    config: part('configz'),
    gaps: gaps.filter((gap) => gap.part === 'history' || gap.part === 'pods' || !part(gap.part)),
  };
}

/** `20261225T085501Z`, or the same with separators. */
export function timeInName(path: string): number | null {
  const match = /(\d{4})-?(\d\d)-?(\d\d)T(\d\d)[-:_]?(\d\d)[-:_]?(\d\d)Z/.exec(basename(path));
  const atMs = match
    ? Date.parse(`${match.slice(1, 4).join('-')}T${match.slice(4).join(':')}Z`)
    : NaN;
  return Number.isNaN(atMs) ? null : atMs;
}
