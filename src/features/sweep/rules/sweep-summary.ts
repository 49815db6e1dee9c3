import { countBy } from 'es-toolkit/array';
import { groupBy } from '../../../core/node/group-by.ts';
import type { Problem } from '../../../core/node/problem.ts';
import { kubeletOf, type NodeBrief, othersOf } from '../../../core/node/report.ts';
import { DAY_MS } from '../../../core/node/units.ts';
import { countVerdicts, worstFirst } from '../../../core/node/worst-first.ts';
import { isLeaking } from '../../nodes/index.ts';
import type { SweepSummary } from '../records/tables.ts';
import type { RecentLeak } from './cluster-view.ts';
import { versionsIn } from './versions.ts';

const RECENT_MS = 7 * DAY_MS;

type Timing = Pick<SweepSummary, 'triedAtMs' | 'durationMs'>;

export function summarise(
  briefs: readonly NodeBrief[],
  timing: Timing,
  before: SweepSummary | null,
): SweepSummary {
  return {
    ...timing,
    problem: null,
    measuredAtMs: timing.triedAtMs,
    ...findingsOf(briefs, before, timing.triedAtMs),
  };
}

/** The part of a summary that follows from the nodes' verdicts, which a check can change too. */
export function findingsOf(
  briefs: readonly NodeBrief[],
  before: SweepSummary | null,
  nowMs: number,
): Omit<SweepSummary, keyof Timing | 'problem' | 'measuredAtMs'> {
  const countNodes = (labelsOf: (brief: NodeBrief) => string[]): Record<string, number> =>
    countBy(
      briefs.flatMap((brief) => [...new Set(labelsOf(brief))]),
      (label) => label,
    );
  return {
    counts: countVerdicts(briefs),
    problems: countNodes(({ problems }) => problems.map(({ code }) => code)),
    otherLeaks: countNodes((node) =>
      othersOf(node)
        .filter(isLeaking)
        .map(({ component }) => component.id),
    ),
    affected: versionsIn(briefs).flatMap(({ name, version, upgradeTo, nodes }) =>
      version === null || upgradeTo === null
        ? []
        : { name, version, upgradeTo, nodes: nodes.length },
    ),
    unhealthy: briefs
      .map(kubeletOf)
      .filter(({ verdict }) => verdict !== 'healthy')
      .sort(worstFirst)
      .map(({ node, verdict, severity, evictionAtMs, leak }) => ({
        node,
        verdict,
        severity,
        evictionAtMs,
        leakId: leak?.id ?? null,
        leakedBytes: leak?.bytes ?? null,
      })),
    recentLeaks: recentLeaks(briefs, before?.recentLeaks ?? [], nowMs),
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
  briefs: readonly NodeBrief[],
  before: readonly RecentLeak[],
  nowMs: number,
): RecentLeak[] {
  const leaksById = new Map(
    before.filter(({ seenAtMs }) => nowMs - seenAtMs < RECENT_MS).map((leak) => [leak.id, leak]),
  );
  for (const [id, nodes] of groupBy(
    briefs.map(kubeletOf).filter(isLeaking),
    ({ leak }) => leak.id,
  )) {
    const earlier = leaksById.get(id)?.versions ?? [];
    const versions = [...new Set([...earlier, ...nodes.map((node) => node.version)])];
    leaksById.set(id, { id, symptom: nodes[0].leak.symptom, versions, seenAtMs: nowMs });
  }
  return [...leaksById.values()];
}
