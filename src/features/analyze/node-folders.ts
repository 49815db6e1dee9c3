import { groupBy } from '../../core/node/group-by.ts';
import type { SavedSnapshot } from './saved-snapshot.ts';

const TIMED = /\d{4}-?\d\d-?\d\dT\d\d/;
const LIKE_A_HOST =
  /^(ip|gke|aks)-|^\d+(\.\d+){3}$|(^|[._-])(node|worker|master|host)([._-]\w|\d)/i;
/** Folders of one node at different times. */
const LIKE_A_TIME =
  /^(\.*|before|after|old|new|earlier|later|today|yesterday|(mon|tues|wednes|thurs|fri|satur|sun)day|(day|run)[_-]?\d+)$|\d{4}-?\d\d-?\d\d/i;

/** The node of each snapshot that names none, where snapshots lie in a folder for each node. */
export function nodesByFolder(snapshots: readonly SavedSnapshot[]): Map<SavedSnapshot, string> {
  const filed = snapshots.filter((snapshot) => folderOf(snapshot) !== null);
  const byFolder = groupBy(filed, (snapshot) => folderOf(snapshot) ?? '');
  // One process in two folders shows that they are sorted by something else.
  const starts = [...byFolder.values()].flatMap((same) => [
    ...new Set(same.flatMap(({ reading }) => reading?.processStartMs ?? [])),
  ]);
  if (byFolder.size < 2 || new Set(starts).size < starts.length) return new Map();
  return new Map(
    [...byFolder].flatMap(([folder, same]) => {
      const [only = folder, second] = new Set(same.flatMap(({ nodeName }) => nodeName ?? []));
      return second ? [] : same.map((snapshot) => [snapshot, only] as const);
    }),
  );
}

/** `capture` writes `NODE/TIME/FILE`. Without a time in the path, only its name shows a folder to be a node's. */
function folderOf({ files: [path = ''] }: SavedSnapshot): string | null {
  const [file = '', parent = '', above = ''] = path.split(/[/\\]/).reverse();
  const folder = TIMED.test(parent) ? above : parent;
  const isNode = TIMED.test(parent) || TIMED.test(file) || LIKE_A_HOST.test(folder);
  return isNode && !LIKE_A_TIME.test(folder) ? folder : null;
}
