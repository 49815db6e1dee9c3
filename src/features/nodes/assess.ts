import type { Catalogue } from '../../core/diagnosis/catalogue.ts';
import { SPECS, type Specs } from '../../core/diagnosis/components/components.ts';
import { type LeakedStacks, leakedStacks } from '../../core/diagnosis/leaked-stacks.ts';
import { specOf } from '../../core/diagnosis/programs/specs.ts';
import { judge, type Judgement, type Known, type Look } from './rules/judge.ts';
import type { Account } from '../../core/node/account.ts';
import type { Diagnosis } from '../../core/node/diagnosis.ts';
import { attempt, type Problem } from '../../core/node/problem.ts';
import type { Profile } from '../../core/node/profile.ts';
import { isReading, type Reading } from '../../core/node/reading.ts';
import type { Gap, RawSnapshot, Snapshot } from '../../core/node/snapshot.ts';
import type { Target } from '../../core/node/target.ts';
import type { HistoryEntry } from '../../core/node/timeline.ts';
import type { Repository } from './node-repository.ts';

/** One target, and the way to measure it. `probes.ts` has one maker for each source. */
export interface Probe {
  readonly target: Target;
  readonly uid: string;
  /** Never fails: what could not be read is a gap in the snapshot. */
  measure(): Promise<Look & { readonly raw: RawSnapshot }>;
}

export interface AssessParts {
  readonly catalogue: Catalogue;
  readonly repository: Repository;
  readonly specs?: Specs;
}

export interface Assessment {
  readonly diagnosis: Diagnosis;
  readonly snapshot: Snapshot;
  readonly raw: RawSnapshot;
  /** For charts: the readings that the verdict went by, oldest first, ending with the snapshot's. */
  readonly readings: readonly Reading[];
  /** Likewise: where the node's memory went. */
  readonly accounts: readonly Account[];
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
  const { catalogue, repository, specs = SPECS } = parts;
  const { target, uid } = probe;
  const rules = { spec: specs[target.component], catalogue };
  const node = { name: target.node, uid };
  const { raw, ...look } = await probe.measure();

  // A store that can be read but not written still yields a verdict with history.
  let judged: Judgement | undefined;
  const recorded = await attempt(
    repository.update(target, (known) => (judged = judge(rules, node, known, look))),
  );
  const storeProblem = recorded.ok ? null : recorded.problem;
  const { diagnosis, readings, accounts, isNews } =
    judged ?? judge(rules, node, NOTHING_KNOWN, withoutHistory(look, storeProblem));
  const { snapshot } = look;
  const { reading } = snapshot;
  const earlier = readings.filter(isReading).filter(({ atMs }) => !reading || atMs < reading.atMs);
  const shown = reading ? [...earlier, reading] : earlier;
  return { diagnosis, snapshot, raw, readings: shown, accounts, isNews, storeProblem };
}

const NOTHING_KNOWN: Known = { tracked: null, history: null, peers: null };

function withoutHistory(look: Look, problem: Problem | null): Look {
  const gaps: Gap[] = [...look.snapshot.gaps];
  if (problem) gaps.push({ part: 'history', problem });
  return { ...look, snapshot: { ...look.snapshot, gaps } };
}

/** What a report is drawn from. It survives `structuredClone`, so that the worker can draw it. */
export interface ReportInput {
  readonly diagnosis: Diagnosis;
  readonly heap: Profile | null;
  readonly goroutines: Profile | null;
  readonly stacks: LeakedStacks | null;
  /** Best with the diagnosis's own reading as the last, which shows a restart since the one before. */
  readonly history: readonly Reading[];
  readonly accounts?: readonly Account[];
  /** Only the bot has one. */
  readonly timeline?: readonly HistoryEntry[];
}

export function reportInputOf(
  { diagnosis, snapshot, readings, accounts }: Assessment,
  catalogue: Catalogue,
): ReportInput {
  const { heap, goroutines } = snapshot;
  const stacks = leakedStacks(specOf(diagnosis.component), snapshot, diagnosis.leak, catalogue);
  return { diagnosis, heap, goroutines, stacks, history: readings, accounts };
}
