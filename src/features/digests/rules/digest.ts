import { isDeepStrictEqual } from 'node:util';
import { severityRank } from '../../../core/node/diagnosis.ts';
import {
  type ComponentBrief,
  isWell,
  kubeletOf,
  type NodeBrief,
  othersOf,
} from '../../../core/node/report.ts';
import type { Symptom } from '../../../core/node/symptom.ts';
import { componentKey } from '../../../core/node/target.ts';
import { countVerdicts, type VerdictCounts, worstFirst } from '../../../core/node/worst-first.ts';
import { type CauseGroup, groupByCause } from '../../nodes/index.ts';
import {
  type ClusterView,
  type FixCounts,
  type PastRestart,
  versionsIn,
  type VersionUse,
} from '../../sweep/index.ts';
import type { SentDigest, Unwell } from '../records/tables.ts';

export interface Digest {
  readonly views: readonly ClusterView[];
  readonly selector: string | null;
  readonly counts: VerdictCounts;
  /** Every cluster was read, and there is nothing against any node in them. */
  readonly isAllWell: boolean;
  /** Worst first, across clusters. */
  readonly groups: readonly CauseGroup[];
  readonly upgrades: readonly Upgrade[];
  /** The versions with a known leak, across clusters. */
  readonly affected: readonly VersionUse[];
  /** Null when there is no earlier digest to compare with. */
  readonly changes: Changes | null;
  readonly restarts: readonly PastRestart[];
  /** Longest silent first. They count as leaking, and could not be measured either. */
  readonly silentLeaks: readonly SilentLeak[];
}

/** A kubelet that was leaking when it last answered. */
export interface SilentLeak {
  readonly cluster: string;
  readonly node: string;
  readonly ageMs: number;
}

export interface Upgrade {
  readonly cluster: string;
  readonly symptom: Symptom;
  readonly versions: readonly (FixCounts & { readonly version: string | null })[];
}

/** Nodes, each as `cluster/node`. */
export interface Changes {
  readonly started: readonly string[];
  readonly worse: readonly string[];
  /** No longer seen to leak, but only because the process is new. */
  readonly restarted: readonly string[];
  readonly stopped: readonly string[];
  /** Whether anything at all is different, down to a suspect or a cluster out of reach. */
  readonly any: boolean;
}

export interface DigestInput {
  readonly views: readonly ClusterView[];
  readonly selector: string | null;
  readonly restarts: readonly PastRestart[];
  readonly before: SentDigest | null;
  readonly nowMs: number;
}

export function buildDigest(input: DigestInput): { digest: Digest; sent: SentDigest } {
  const { views, selector, restarts, before, nowMs } = input;
  const upgrades = views.flatMap(upgradesOf);
  const sent = {
    atMs: nowMs,
    unwell: Object.fromEntries(views.flatMap((view) => unwellOf(view, before))),
    unreachable: views.filter(({ problem }) => problem !== null).map(({ cluster }) => cluster),
    upgrades: upgrades.map(({ cluster, versions }) => ({ cluster, versions })),
  };
  const isNews = (upgrade: Upgrade): boolean =>
    upgrade.versions.some(({ leaking }) => leaking > 0) || !wasTold(upgrade, before);
  const all = views.flatMap(({ briefs }) => briefs);
  const digest = {
    views,
    selector,
    counts: countVerdicts(all),
    isAllWell: all.every(isWell) && views.every(({ problem }) => problem === null),
    groups: views
      .flatMap((view) => groupByCause(view.cluster, withoutStaleForecasts(view), nowMs))
      .sort((a, b) => worstFirst(a.nodes[0], b.nodes[0])),
    upgrades: upgrades.filter(isNews),
    affected: versionsIn(all).filter(({ upgradeTo }) => upgradeTo !== null),
    changes: before && changesBetween(before, sent, restartedKeys(input)),
    restarts,
    silentLeaks: views
      .flatMap((view) => silentLeaksOf(view, nowMs))
      .sort((a, b) => b.ageMs - a.ageMs),
  };
  return { digest, sent };
}

/** For a channel that asked for changes only. */
export function hasNews(digest: Digest): boolean {
  return digest.restarts.length > 0 || (digest.changes?.any ?? !digest.isAllWell);
}

function silentLeaksOf(view: ClusterView, nowMs: number): SilentLeak[] {
  return view.briefs.map(kubeletOf).flatMap(({ node, leak }) => {
    const atMs = view.lastAnswerMsByNode?.get(node);
    if (leak === null || atMs === undefined) return [];
    return { cluster: view.cluster, node, ageMs: Math.max(0, nowMs - atMs) };
  });
}

/** Of each component. The forecast for a node that has stopped answering would soon say "now" for ever. */
function withoutStaleForecasts({ briefs, lastAnswerMsByNode }: ClusterView): ComponentBrief[] {
  return briefs
    .flatMap((status) => status.components)
    .map((status) =>
      lastAnswerMsByNode?.has(status.node) ? { ...status, evictionAtMs: null } : status,
    );
}

function restartedKeys({ views, restarts }: DigestInput): Set<string> {
  return new Set([
    ...views.flatMap(({ cluster, restarted = [] }) =>
      [...restarted].map((node) => `${cluster}/${node}`),
    ),
    ...restarts
      .filter(({ outcome }) => outcome === 'restarted')
      .map(({ cluster, node }) => `${cluster}/${node}`),
  ]);
}

function wasTold(
  { cluster, versions }: SentDigest['upgrades'][number],
  before: SentDigest | null,
): boolean {
  return !!before?.upgrades.some((told) => isDeepStrictEqual(told, { cluster, versions }));
}

function unwellOf(view: ClusterView, before: SentDigest | null): [string, Unwell][] {
  const prefix = `${view.cluster}/`;
  // A cluster that cannot be read keeps its last verdicts, or its nodes would seem to be cured.
  if (view.problem && view.briefs.length === 0) {
    return Object.entries(before?.unwell ?? {}).filter(([key]) => key.startsWith(prefix));
  }
  return view.briefs
    .filter((status) => !isWell(status))
    .map((brief) => [prefix + brief.node, unwellIn(view, brief)]);
}

function unwellIn({ lastAnswerMsByNode }: ClusterView, brief: NodeBrief): Unwell {
  const kubelet = kubeletOf(brief);
  return {
    components: [kubelet, ...othersOf(brief)].map(({ component, verdict, severity }) => ({
      key: componentKey(component),
      verdict,
      severity,
    })),
    problems: brief.problems.map(({ code }) => code),
    isSilent: kubelet.verdict === 'leak' && !!lastAnswerMsByNode?.has(brief.node),
  };
}

function changesBetween(
  before: SentDigest,
  now: SentDigest,
  restarted: ReadonlySet<string>,
): Changes {
  const leaks = ({ unwell }: SentDigest): Map<string, number> =>
    new Map(
      Object.entries(unwell).flatMap(([key, { components }]) => {
        const ranks = components.flatMap(({ verdict, severity }) =>
          verdict === 'leak' ? severityRank(severity) : [],
        );
        return ranks.length > 0 ? [[key, Math.max(...ranks)]] : [];
      }),
    );
  const [was, is] = [leaks(before), leaks(now)];
  const keys = new Set([...Object.keys(before.unwell), ...Object.keys(now.unwell)]);
  // A leak has not stopped because its node stopped answering.
  const isMeasured = (key: string): boolean =>
    now.unwell[key]?.components[0]?.verdict !== 'unknown';
  const ended = [...was.keys()].filter((key) => !is.has(key) && isMeasured(key));
  return {
    started: [...is.keys()].filter((key) => !was.has(key)),
    worse: [...is].filter(([key, rank]) => rank > (was.get(key) ?? rank)).map(([key]) => key),
    restarted: ended.filter((key) => restarted.has(key)),
    stopped: ended.filter((key) => !restarted.has(key)),
    any:
      [...keys].some((key) => !isDeepStrictEqual(before.unwell[key], now.unwell[key])) ||
      !isDeepStrictEqual(before.unreachable, now.unreachable) ||
      now.upgrades.some((upgrade) => !wasTold(upgrade, before)),
  };
}

/** An upgrade shows as nodes on a version that has not leaked, where a profile can prove a fix. */
function upgradesOf({ cluster, briefs, recentLeaks }: ClusterView): Upgrade[] {
  const measured = briefs.map(kubeletOf).filter(({ verdict }) => verdict !== 'unknown');
  const versions = versionsIn(briefs)
    .flatMap(({ version, proof }) => (proof && version ? [{ version, ...proof }] : []))
    .sort((a, b) => a.version.localeCompare(b.version, 'en', { numeric: true }));
  return recentLeaks
    .filter(({ id }) => measured.some(({ fix }) => fix?.id === id))
    .filter(
      (leak) =>
        versions.length > 1 || versions.some(({ version }) => !leak.versions.includes(version)),
    )
    .map(({ symptom }) => ({ cluster, symptom, versions }));
}
