import { basename, dirname, resolve } from 'node:path';
import { groupBy } from '../../../core/node/group-by.ts';
import type { NodeInfo } from '../../../core/node/node.ts';
import type { Gap } from '../../../core/node/snapshot.ts';
import { hostOf, nodeOf, requestsIn } from '../readers/node-facts.ts';
import type { SavedSnapshot } from '../saved-snapshot.ts';
import type { SavedFile, SavedParts } from './saved-file.ts';

const PARTS = ['heap', 'goroutine', 'tables', 'metrics', 'summary', 'node', 'configz'] as const;

/** What is left of a file's name without these is the same for one process's files. */
const KIND_WORDS =
  /heap|goroutines?|metrics|summary|configz|pprof|profile|\.(pb|gz|txt|json|out|prof)\b|[\W_]/gi;

/**
 * Sorts loose files into snapshots. The most numerous kind of file sets how many there are, and each
 * other file joins the one with its name, or else the nearest in time. A file with no time joins by
 * its position from the end.
 */
function group(files: readonly SavedFile[]): SavedFile[][] {
  const byKind = PARTS.map((part) => files.filter(({ parts }) => parts[part]));
  // Profiles of one kind and nothing else are a series, whatever their formats.
  const only = byKind.some((kind) => kind.length === files.length);
  if (only || files.length === 1) return files.map((file) => [file]);

  const kinds = byKind.map(distinct);
  const [anchors = [], ...others] = kinds.sort((a, b) => b.length - a.length);
  const groups = anchors.map((anchor) => [anchor]);
  const byStem = groupBy(groups, ([anchor]) => stemOf(anchor?.path ?? ''));
  for (const kind of others) {
    for (const [at, file] of kind.entries()) {
      const [namesake, second] = byStem.get(stemOf(file.path)) ?? [];
      const members =
        namesake && !second ? namesake : groups.at(nearestTo(file, anchors) ?? at - kind.length);
      members?.push(file);
    }
  }
  return groups;
}

function stemOf(path: string): string {
  return basename(path).replaceAll(KIND_WORDS, '');
}

function nearestTo({ parts: { atMs } }: SavedFile, anchors: readonly SavedFile[]): number | null {
  if (atMs === undefined) return null;
  const distances = anchors.map(({ parts }) => Math.abs((parts.atMs ?? NaN) - atMs));
  const nearest = distances.indexOf(distances.reduce((a, b) => Math.min(a, b), Infinity));
  return nearest === -1 ? null : nearest;
}

/** Oldest first. Beside files with a time, one without is a second copy, such as a profile as text. */
function distinct(files: readonly SavedFile[]): SavedFile[] {
  const dated = files.filter(({ parts }) => parts.atMs !== undefined);
  if (dated.length === 0) return [...files];
  return dated.sort((a, b) => (a.parts.atMs ?? 0) - (b.parts.atMs ?? 0));
}

/** A time in a file's name wins, then one in its folder's, then what the content says. */
export function assembleAll(files: readonly SavedFile[], gaps: readonly Gap[]): SavedSnapshot[] {
  const groups = group(files);
  const folders = groups.map(([anchor]) => dirname(resolve(anchor?.path ?? '')));
  return groups.map((members, at) => {
    const folder = folders[at] ?? '';
    const hasFolderToItself = folders.indexOf(folder) === folders.lastIndexOf(folder);
    const times = members.flatMap(({ parts }) => parts.atMs ?? []);
    // A table's last row is when it ends, whenever it was exported.
    const table = members.find(({ parts }) => parts.history);
    if (table) return assemble(members, gaps, table.parts.atMs ?? null);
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
  const [metrics, program, facts] = [part('metrics'), part('program'), part('facts') ?? {}];
  const node = part('node') ?? nodeOf(facts);
  return {
    program,
    isOfNode: files.length > 0 && files.every(({ parts }) => !PARTS.some((key) => parts[key])),
    files: [...new Set(files.map(({ path }) => path))],
    notes: [...files.flatMap(({ parts }) => parts.notes ?? []), ...requestsIn(facts)],
    history: part('history') ?? [],
    tables: part('tables') ?? undefined,
    host: hostOf(facts),
    // Whoever pastes a log asks about what is in it, however long ago that was.
    incidents: facts.incidents?.map((incident) => ({ ...incident, atMs })).reverse(),
    platform: part('platform') ?? undefined,
    cluster: null,
    nodeName: part('nodeName'),
    observedAtMs: atMs,
    version: versionOn(node, program) ?? metrics?.kubeletVersion ?? null,
    node,
    reading: metrics && { ...metrics.reading, atMs: atMs ?? metrics.reading.atMs },
    loadProfiles: async () => ({
      heap: (await part('heap')?.()) ?? null,
      goroutines: (await part('goroutine')?.()) ?? null,
    }),
    memory: part('summary') ?? facts.memory ?? null,
    config: part('configz'),
    gaps: gaps.filter((gap) => gap.part === 'history' || gap.part === 'pods' || !part(gap.part)),
  };
}

function versionOn(node: NodeInfo | null, program: string | null): string | null | undefined {
  if (program === null || program === 'kubelet') return node?.kubeletVersion;
  return node?.runtime?.name === program ? node.runtime.version : null;
}

/** `20261225T085501Z`, or the same with separators. */
export function timeInName(path: string): number | null {
  const match = /(\d{4})-?(\d\d)-?(\d\d)T(\d\d)[-:_]?(\d\d)[-:_]?(\d\d)Z/.exec(basename(path));
  const atMs = match
    ? Date.parse(`${match.slice(1, 4).join('-')}T${match.slice(4).join(':')}Z`)
    : NaN;
  return Number.isNaN(atMs) ? null : atMs;
}
