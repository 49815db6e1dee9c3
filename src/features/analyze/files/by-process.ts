import { basename } from 'node:path';
import { partition } from 'es-toolkit/array';
import { groupBy } from '../../../core/node/group-by.ts';
import type { Gap } from '../../../core/node/snapshot.ts';
import { mergeFacts } from '../readers/node-facts.ts';
import type { SavedSnapshot } from '../saved-snapshot.ts';
import type { SavedFile } from './saved-file.ts';
import { assembleAll } from './snapshot-assembly.ts';

/** Makes snapshots of loose files, and never one of two nodes or two programs. */
export function assembleByProcess(
  files: readonly SavedFile[],
  gaps: readonly Gap[],
): SavedSnapshot[] {
  return byNode(withHints(files))
    .map(withNodeFacts)
    .flatMap(byProgram)
    .flatMap((same, at) => assembleAll(same, at === 0 ? gaps : []));
}

/** What is about a whole node goes with each of its programs, or alone if there is none. */
function withNodeFacts(files: readonly SavedFile[]): SavedFile[] {
  const [about, own] = partition(files, ({ parts }) => !!parts.facts && !parts.metrics);
  if (about.length === 0) return own;
  const shared = mergeFacts(about.flatMap(({ parts }) => parts.facts ?? []));
  const nodeName = files.find(({ parts }) => parts.nodeName)?.parts.nodeName;
  return (own.length > 0 ? own : about.slice(0, 1)).map(({ path, parts }) => ({
    path,
    parts: { ...parts, nodeName, facts: mergeFacts([parts.facts ?? {}, shared]) },
  }));
}

/** Hints count where nothing else names a node, or where they tell several apart. */
function withHints(files: readonly SavedFile[]): readonly SavedFile[] {
  const hints = new Set(files.flatMap(({ parts }) => parts.nodeHint ?? []));
  if (hints.size <= 1 && files.some(({ parts }) => parts.nodeName)) return files;
  return files.map(({ path, parts }) => ({
    path,
    parts: { ...parts, nodeName: parts.nodeName ?? parts.nodeHint },
  }));
}

/** Among several nodes, a file that names none is of the one in its own name, if any. */
function byNode(files: readonly SavedFile[]): SavedFile[][] {
  const names = [...new Set(files.flatMap(({ parts }) => parts.nodeName ?? []))];
  if (names.length <= 1) return files.length > 0 ? [[...files]] : [];
  // So that `node-10.pb.gz` is not taken for `node-1`'s.
  names.sort((a, b) => b.length - a.length);
  const nameByPath = new Map(
    [...new Set(files.map(({ path }) => path))].map((path) => [
      path,
      names.find((name) =>
        basename(path)
          .split(name)
          .slice(1)
          .some((after) => !/^[a-z\d]/i.test(after)),
      ),
    ]),
  );
  const named = files.map(({ path, parts }) => ({
    path,
    parts: { ...parts, nodeName: parts.nodeName ?? nameByPath.get(path) },
  }));
  return [...groupBy(named, ({ parts }) => parts.nodeName).values()];
}

/** The kubelet's come first. A file that names no program is of the only one there is, or else a kubelet's. */
function byProgram(files: readonly SavedFile[]): SavedFile[][] {
  const [only = 'kubelet', second] = new Set(files.flatMap(({ parts }) => parts.program ?? []));
  const usual = second === undefined ? only : 'kubelet';
  const programOf = ({ parts }: SavedFile): string =>
    parts.summary || parts.configz ? 'kubelet' : (parts.program ?? usual);
  return [...groupBy(files, programOf)]
    .sort(([a], [b]) => Number(b === 'kubelet') - Number(a === 'kubelet'))
    .map(([, same]) => same);
}
