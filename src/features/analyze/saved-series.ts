import { groupBy } from '../../core/node/group-by.ts';
import { isSameProcess } from '../../core/node/reading.ts';
import { MINUTE_MS } from '../../core/node/units.ts';
import type { SavedSnapshot } from './saved-snapshot.ts';
import { nodesByFolder } from './node-folders.ts';

/** Files closer together than this are more likely from a loop over nodes than from watching one. */
const LEAST_SPACING_MS = 2 * MINUTE_MS;
/** How many of the latest series a snapshot is tried against. */
const REACH = 100;

/** Snapshots that are taken to be of one program on one node, oldest first. */
export interface SavedSeries {
  readonly node: string | null;
  readonly program: string;
  readonly snapshots: readonly [SavedSnapshot, ...SavedSnapshot[]];
  /** The files of which it cannot be told whether they are of one process, and what was done with them. */
  readonly doubt: {
    readonly files: readonly string[];
    readonly treated: 'together' | 'apart';
  } | null;
}

/** Sorts snapshots, which come oldest first, so that no series has two nodes or two programs. */
export function seriesOf(snapshots: readonly SavedSnapshot[]): SavedSeries[] {
  // A name holds for a whole series, though only some of its snapshots may carry it.
  const [only = null, second] = new Set(snapshots.flatMap(({ nodeName }) => nodeName ?? []));
  const filed = nodesByFolder(snapshots);
  const byNode = groupBy(
    snapshots,
    (each) => each.nodeName ?? filed.get(each) ?? (second ? null : only),
  );
  return [...byNode].flatMap(([node, ofNode]) =>
    [
      ...groupBy(ofNode, ({ program, isOfNode }) => isOfNode || (program ?? 'kubelet')).values(),
    ].flatMap((same) => {
      const program = same[0].program ?? 'kubelet';
      const chains = chainsOf(same);
      const apart =
        chains.length > 1 ? ({ files: filesOf(same), treated: 'apart' } as const) : null;
      return chains.map((chain) => ({
        node,
        program,
        snapshots: chain,
        doubt: apart ?? doubtOf(chain),
      }));
    }),
  );
}

type Link = 'certain' | 'possible' | 'too-close' | 'none';

/** Whether `later` can continue a series that ends with `earlier`. */
function linkOf(earlier: SavedSnapshot, later: SavedSnapshot): Link {
  const [a = null, b = null] = [earlier, later].map(({ reading }) => reading?.processStartMs);
  if (a !== null && isSameProcess(a, b)) return 'certain';
  const [fromMs, toMs] = [earlier.observedAtMs, later.observedAtMs];
  if (fromMs === null || toMs === null || later.history.length > 0) return 'none';
  if (isOneListing(earlier, later, toMs - fromMs)) return 'none';
  if (earlier.nodeName !== null && later.nodeName !== null) return 'certain';
  // Two processes that ran at the same time are on different nodes.
  if (a !== null && b !== null) return b >= fromMs ? 'possible' : 'none';
  return toMs - fromMs >= LEAST_SPACING_MS ? 'possible' : 'too-close';
}

/** One listing can show several processes of a program, as a loop over nodes does. */
function isOneListing(a: SavedSnapshot, b: SavedSnapshot, apartMs: number): boolean {
  return (
    apartMs < LEAST_SPACING_MS &&
    a.reading !== null &&
    a.files.length === 1 &&
    a.files[0] === b.files[0]
  );
}

function linksOf(snapshots: readonly SavedSnapshot[]): Link[] {
  return snapshots.slice(1).map((later, at) => linkOf(snapshots[at] ?? later, later));
}

function chainsOf(snapshots: readonly SavedSnapshot[]): [SavedSnapshot, ...SavedSnapshot[]][] {
  const enough: Link[] = linksOf(snapshots).includes('too-close')
    ? ['certain']
    : ['certain', 'possible'];
  const chains: [SavedSnapshot, ...SavedSnapshot[]][] = [];
  for (const snapshot of snapshots) {
    const recent = chains.slice(-REACH);
    const [chain] = enough.flatMap((link) =>
      recent.filter((each) => linkOf(each.at(-1) ?? each[0], snapshot) === link),
    );
    if (chain) chain.push(snapshot);
    else chains.push([snapshot]);
  }
  return chains;
}

function doubtOf(chain: readonly SavedSnapshot[]): SavedSeries['doubt'] {
  const files = filesOf(chain);
  const isLoose = chain.length === 1 && files.length > 1 && chain[0]?.nodeName === null;
  return isLoose || linksOf(chain).includes('possible') ? { files, treated: 'together' } : null;
}

function filesOf(snapshots: readonly SavedSnapshot[]): string[] {
  return [...new Set(snapshots.flatMap(({ files }) => files))];
}
