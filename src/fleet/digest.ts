import type { Leak } from '../diagnosis/diagnosis.ts';
import type { Problem } from '../problem.ts';
import { type CauseGroup, groupByCause } from './causes.ts';
import { groupBy } from './group-by.ts';
import {
  type Standing,
  type VerdictCounts,
  causeOf,
  countVerdicts,
  severityRank,
  worstFirst,
} from './standing.ts';

/** One cluster, or the part of it that a selector picks, as last measured. */
export interface ClusterView {
  readonly cluster: string;
  /** Null if it never was. */
  readonly measuredAtMs: number | null;
  /** Why there is nothing newer. */
  readonly problem: Problem | null;
  readonly standings: readonly Standing[];
  /** The leaks of the last week, which an upgrade may be curing. */
  readonly recentLeaks: readonly RecentLeak[];
  /** The store was away, so there were no trends to go by. */
  readonly withoutHistory?: true;
}

export interface RecentLeak extends Pick<Leak, 'id' | 'title'> {
  readonly versions: readonly (string | null)[];
  readonly seenAtMs: number;
}

export interface Digest {
  readonly views: readonly ClusterView[];
  readonly selector: string | null;
  readonly counts: VerdictCounts;
  /** Worst first, across clusters. */
  readonly groups: readonly CauseGroup[];
  readonly upgrades: readonly Upgrade[];
  /** Null when there is no earlier digest to compare with. */
  readonly changes: Changes | null;
  readonly restarts: readonly Restart[];
}

export interface Restart {
  readonly cluster: string;
  readonly node: string;
  readonly outcome: string;
}

export interface Upgrade {
  readonly cluster: string;
  readonly title: string;
  readonly versions: readonly VersionProgress[];
}

export interface VersionProgress {
  readonly version: string | null;
  readonly verified: number;
  readonly tooEarly: number;
  readonly leaking: number;
}

/** Nodes, each as `cluster/node`. */
export interface Changes {
  readonly started: readonly string[];
  readonly worse: readonly string[];
  readonly stopped: readonly string[];
  /** Whether anything at all is different, down to a suspect or a cluster out of reach. */
  readonly any: boolean;
}

/** What a digest said, as far as the next one needs to know. */
export interface Told {
  readonly atMs: number;
  readonly unwell: Readonly<Record<string, Pick<Standing, 'verdict' | 'severity'>>>;
  readonly unreachable: readonly string[];
  readonly upgrades: readonly Upgrade[];
}

export interface DigestInput {
  readonly views: readonly ClusterView[];
  readonly selector: string | null;
  readonly restarts: readonly Restart[];
  readonly before: Told | null;
  readonly nowMs: number;
}

export function buildDigest(input: DigestInput): { digest: Digest; told: Told } {
  const { views, selector, restarts, before, nowMs } = input;
  const upgrades = views.flatMap(upgradesOf);
  const told = {
    atMs: nowMs,
    unwell: Object.fromEntries(views.flatMap((view) => unwellOf(view, before))),
    unreachable: views.filter(({ problem }) => problem !== null).map(({ cluster }) => cluster),
    upgrades,
  };
  const isNews = (upgrade: Upgrade): boolean =>
    upgrade.versions.some(({ leaking }) => leaking > 0) ||
    !before?.upgrades.some((earlier) => same(earlier, upgrade));
  const digest = {
    views,
    selector,
    counts: countVerdicts(views.flatMap(({ standings }) => standings)),
    groups: views
      .flatMap(({ cluster, standings }) => groupByCause(cluster, standings, nowMs))
      .sort((a, b) => worstFirst(a.nodes[0], b.nodes[0])),
    upgrades: upgrades.filter(isNews),
    changes: before && changesBetween(before, told),
    restarts,
  };
  return { digest, told };
}

export function isAllWell({ counts, views }: Digest): boolean {
  const unwell = counts.leak + counts.suspect + counts.unknown;
  return unwell === 0 && views.every(({ problem }) => problem === null);
}

/** For a channel that asked for changes only. */
export function hasNews(digest: Digest): boolean {
  return digest.restarts.length > 0 || (digest.changes?.any ?? !isAllWell(digest));
}

function same(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

function unwellOf(view: ClusterView, before: Told | null): [string, Told['unwell'][string]][] {
  const prefix = `${view.cluster}/`;
  // Out of sight is not cured.
  if (view.problem && view.standings.length === 0) {
    return Object.entries(before?.unwell ?? {}).filter(([key]) => key.startsWith(prefix));
  }
  return view.standings
    .filter(({ verdict }) => verdict !== 'healthy')
    .map(({ node, verdict, severity }) => [prefix + node, { verdict, severity }]);
}

function changesBetween(before: Told, now: Told): Changes {
  const leaks = ({ unwell }: Told): Map<string, number> =>
    new Map(
      Object.entries(unwell)
        .filter(([, { verdict }]) => verdict === 'leak')
        .map(([key, { severity }]) => [key, severityRank(severity)]),
    );
  const [was, is] = [leaks(before), leaks(now)];
  const keys = new Set([...Object.keys(before.unwell), ...Object.keys(now.unwell)]);
  return {
    started: [...is.keys()].filter((key) => !was.has(key)),
    worse: [...is].filter(([key, rank]) => rank > (was.get(key) ?? rank)).map(([key]) => key),
    stopped: [...was.keys()].filter((key) => !is.has(key)),
    any:
      [...keys].some((key) => !same(before.unwell[key], now.unwell[key])) ||
      !same(before.unreachable, now.unreachable) ||
      now.upgrades.some((upgrade) => !before.upgrades.some((earlier) => same(earlier, upgrade))),
  };
}

/** An upgrade shows as nodes on a version that has not leaked, where a profile can prove a fix. */
function upgradesOf({ cluster, standings, recentLeaks }: ClusterView): Upgrade[] {
  const measured = standings.filter(({ verdict }) => verdict !== 'unknown');
  const byVersion = [...groupBy(measured, ({ kubeletVersion }) => kubeletVersion)].sort(
    ([a], [b]) => (a ?? '').localeCompare(b ?? '', 'en', { numeric: true }),
  );
  return recentLeaks
    .filter(({ id }) => measured.some(({ fix }) => fix?.id === id))
    .filter(
      ({ versions }) =>
        byVersion.length > 1 || byVersion.some(([version]) => !versions.includes(version)),
    )
    .map(({ id, title }) => ({
      cluster,
      title,
      versions: byVersion.map(([version, nodes]) => {
        const leaking = nodes.filter(({ leak }) => leak && causeOf(leak) === id).length;
        const verified = nodes.filter(
          ({ fix }) => fix?.id === id && fix.status === 'verified',
        ).length;
        return { version, verified, tooEarly: nodes.length - verified - leaking, leaking };
      }),
    }));
}
