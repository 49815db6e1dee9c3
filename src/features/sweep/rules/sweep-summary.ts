import { groupBy } from '../../../core/node/group-by.ts';
import type { Problem } from '../../../core/node/problem.ts';
import {
  type ComponentBrief,
  kubeletOf,
  type NodeBrief,
  othersOf,
} from '../../../core/node/report.ts';
import { DAY_MS } from '../../../core/node/units.ts';
import { countVerdicts, type VerdictCounts, worstFirst } from '../../../core/node/worst-first.ts';
import { isLeaking } from '../../nodes/index.ts';
import type { RecentLeak } from './cluster-view.ts';
import { versionsIn } from './versions.ts';

const RECENT_MS = 7 * DAY_MS;

/** How the sweeps of one cluster are going. */
export interface SweepSummary {
  /** When the last sweep ended, and how long it took, whether or not it succeeded. */
  readonly triedAtMs: number;
  readonly durationMs: number;
  /** Why it failed. The fields below are then those of the last one that did not. */
  readonly problem: Problem | null;
  readonly measuredAtMs: number | null;
  readonly counts: VerdictCounts;
  /** How many nodes have each problem, and a leak in each other component. An older release has neither. */
  readonly problems?: Readonly<Record<string, number>>;
  readonly otherLeaks?: Readonly<Record<string, number>>;
  readonly affected?: readonly AffectedNodes[];
  /** Every node that is not healthy, worst first. */
  readonly unhealthy: readonly UnhealthyNode[];
  readonly recentLeaks: readonly RecentLeak[];
}

export interface UnhealthyNode extends Pick<
  ComponentBrief,
  'node' | 'verdict' | 'severity' | 'rssBytes' | 'evictionAtMs'
> {
  readonly leakId: string | null;
  readonly leakedBytes: number | null;
}

/** How many nodes run a version with a known leak. */
export interface AffectedNodes {
  readonly name: string;
  readonly version: string;
  readonly upgradeTo: string;
  readonly nodes: number;
}

export type Timing = Pick<SweepSummary, 'triedAtMs' | 'durationMs'>;

export function summarise(
  statuses: readonly NodeBrief[],
  timing: Timing,
  before: SweepSummary | null,
): SweepSummary {
  return {
    ...timing,
    problem: null,
    measuredAtMs: timing.triedAtMs,
    ...findingsOf(statuses, before, timing.triedAtMs),
  };
}

/** The part of a summary that follows from the nodes' verdicts, which a check can change too. */
export function findingsOf(
  statuses: readonly NodeBrief[],
  before: SweepSummary | null,
  nowMs: number,
): Pick<
  SweepSummary,
  'counts' | 'problems' | 'otherLeaks' | 'affected' | 'unhealthy' | 'recentLeaks'
> {
  const countNodes = (labelsOf: (status: NodeBrief) => string[]): Record<string, number> => {
    const labels = statuses.flatMap((status) => [...new Set(labelsOf(status))]);
    return Object.fromEntries(
      [...groupBy(labels, (label) => label)].map(([label, all]) => [label, all.length]),
    );
  };
  return {
    counts: countVerdicts(statuses),
    problems: countNodes(({ problems }) => problems.map(({ code }) => code)),
    otherLeaks: countNodes((node) =>
      othersOf(node)
        .filter(isLeaking)
        .map(({ component }) => component.id),
    ),
    affected: versionsIn(statuses).flatMap(({ name, version, upgradeTo, nodes }) =>
      version === null || upgradeTo === null
        ? []
        : { name, version, upgradeTo, nodes: nodes.length },
    ),
    unhealthy: statuses
      .map(kubeletOf)
      .filter(({ verdict }) => verdict !== 'healthy')
      .sort(worstFirst)
      .map(({ node, verdict, severity, rssBytes, evictionAtMs, leak }) => ({
        node,
        verdict,
        severity,
        rssBytes,
        evictionAtMs,
        leakId: leak?.id ?? null,
        leakedBytes: leak?.bytes ?? null,
      })),
    recentLeaks: recentLeaks(statuses, before?.recentLeaks ?? [], nowMs),
  };
}

export function summariseFailure(
  problem: Problem,
  timing: Timing,
  before: SweepSummary | null,
): SweepSummary {
  const last = before ?? { ...summarise([], timing, null), measuredAtMs: null };
  return { ...last, ...timing, problem };
}

function recentLeaks(
  statuses: readonly NodeBrief[],
  before: readonly RecentLeak[],
  nowMs: number,
): RecentLeak[] {
  const leaksById = new Map(
    before
      .filter(({ seenAtMs }) => nowMs - seenAtMs < RECENT_MS)
      .map((leak) => [leak.id, { ...leak, seenAtMs: Math.min(leak.seenAtMs, nowMs) }]),
  );
  for (const [id, nodes] of groupBy(
    statuses.map(kubeletOf).filter(isLeaking),
    ({ leak }) => leak.id,
  )) {
    const earlier = leaksById.get(id)?.versions ?? [];
    const versions = [...new Set([...earlier, ...nodes.map((node) => node.version)])];
    leaksById.set(id, { id, symptom: nodes[0].leak.symptom, versions, seenAtMs: nowMs });
  }
  return [...leaksById.values()];
}
