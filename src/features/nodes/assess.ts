import type { Catalogue } from '../../core/diagnosis/catalogue.ts';
import { SPECS } from '../../core/diagnosis/components/components.ts';
import type { ComponentSpec } from '../../core/diagnosis/components/spec.ts';
import { type LeakedStacks, leakedStacks } from '../../core/diagnosis/leaked-stacks.ts';
import { specOf } from '../../core/diagnosis/programs/specs.ts';
import type { Account } from '../../core/node/account.ts';
import { attempt, type Problem } from '../../core/node/problem.ts';
import type { Profile } from '../../core/node/profile.ts';
import { isReading, type Reading } from '../../core/node/reading.ts';
import { kubeletOf, type NodeReport } from '../../core/node/report.ts';
import type { Gap, RawSnapshot, Snapshot } from '../../core/node/snapshot.ts';
import type { Target } from '../../core/node/target.ts';
import type { HistoryEntry } from '../../core/node/timeline.ts';
import type { Repository } from './node-repository.ts';
import { type Episode, withReport } from './rules/episodes.ts';
import { judge, type Judgement, type Known } from './rules/judge.ts';
import type { Measurement } from './rules/node-history.ts';

/** One node, and the way to measure it. `probes.ts` has one maker for each source. */
export interface Probe {
  readonly target: Target;
  readonly uid: string;
  /** Never fails: what could not be read is a gap in the snapshot. */
  measure(): Promise<Measurement & { readonly raw: RawSnapshot }>;
}

export interface AssessParts {
  readonly catalogue: Catalogue;
  readonly repository: Repository;
  /** For files of another program than the kubelet. */
  readonly spec?: ComponentSpec;
}

export interface Assessment {
  readonly report: NodeReport;
  readonly snapshot: Snapshot;
  readonly raw: RawSnapshot;
  /** For charts: the readings that the verdict went by, oldest first, ending with the snapshot's. */
  readonly readings: readonly Reading[];
  /** For charts: where the node's memory went, oldest first. */
  readonly accounts: readonly Account[];
  /** Oldest first. */
  readonly episodes: readonly Episode[];
  /** Whether the verdict, its severity or its cause differs from the one recorded before. */
  readonly isNews: boolean;
  /** Why the verdict could not be recorded. */
  readonly storeProblem: Problem | null;
}

/**
 * The one way to a verdict: measure, recall, judge, record. A check, a sweep, `scan` and `analyze`
 * differ only in their probe and their repository.
 */
export async function assess(parts: AssessParts, probe: Probe): Promise<Assessment> {
  const { raw, ...measured } = await probe.measure();
  const { judgement, storeProblem } = await judgeAndRecord(parts, probe, measured);
  const { report, readings, accounts, isNews } = judgement;
  const { snapshot } = measured;
  const { reading } = snapshot;
  const earlier = readings.filter(isReading).filter(({ atMs }) => !reading || atMs < reading.atMs);
  const shown = reading ? [...earlier, reading] : earlier;
  const episodes = withReport(judgement.history?.episodes ?? [], report);
  return { report, snapshot, raw, readings: shown, accounts, episodes, isNews, storeProblem };
}

const NOTHING_KNOWN: Known = { tracked: null, history: null, peers: null };

/** Tries again if someone else recorded a verdict first. If the store fails, the verdict is still returned. */
async function judgeAndRecord(
  { catalogue, repository, spec = SPECS.kubelet }: AssessParts,
  { target, uid }: Probe,
  measured: Measurement,
): Promise<{ judgement: Judgement; storeProblem: Problem | null }> {
  const rules = { spec, catalogue };
  const node = { name: target.node, uid };
  for (;;) {
    const opened = await attempt(repository.open(target));
    if (!opened.ok) {
      const { problem } = opened;
      const gaps: Gap[] = [...measured.snapshot.gaps, { part: 'history', problem }];
      const alone = { ...measured, snapshot: { ...measured.snapshot, gaps } };
      return { judgement: judge(rules, node, NOTHING_KNOWN, alone), storeProblem: problem };
    }
    const judgement = judge(rules, node, opened.value.known, measured);
    const recorded = await attempt(opened.value.record(judgement));
    if (!recorded.ok) return { judgement, storeProblem: recorded.problem };
    if (recorded.value) return { judgement, storeProblem: null };
  }
}

/** What a report is drawn from. It survives `structuredClone`, so that the worker can draw it. */
export interface ReportInput {
  readonly report: NodeReport;
  readonly heap: Profile | null;
  readonly goroutines: Profile | null;
  readonly stacks: LeakedStacks | null;
  /** They should end with the report's own, or the chart cannot show a restart just before it. */
  readonly readings: readonly Reading[];
  readonly accounts?: readonly Account[];
  /** Only the bot has one. */
  readonly timeline?: readonly HistoryEntry[];
}

export function reportInputOf(
  { report, snapshot, readings, accounts }: Assessment,
  catalogue: Catalogue,
): ReportInput {
  const { heap, goroutines } = snapshot;
  const { component, leak } = kubeletOf(report);
  const stacks = leakedStacks(specOf(component), snapshot, leak, catalogue);
  return { report, heap, goroutines, stacks, readings, accounts };
}
