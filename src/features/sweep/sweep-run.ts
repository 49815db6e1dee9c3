import type { Catalogue } from '../../core/diagnosis/catalogue.ts';
import type { NodeInfo } from '../../core/node/node.ts';
import { ProblemError } from '../../core/node/problem.ts';
import type { Config } from '../../platform/config/types.ts';
import type { Cluster } from '../../platform/kube/cluster.ts';
import type { Clock } from '../../platform/system/clock-port.ts';
import { ownTurn } from '../../platform/system/event-loop.ts';
import {
  assess,
  type Assessment,
  type LeakProfiles,
  type NodeRepository,
  type Probe,
  type Repository,
  type Roster,
  type TrackedNode,
  type Vitals,
} from '../nodes/index.ts';
import type { Backfill } from './backfill.ts';

export interface SweepParts {
  readonly config: Pick<Config, 'SWEEP_INTERVAL' | 'SWEEP_MAX_PROFILES' | 'clusters'>;
  readonly nodes: NodeRepository;
  readonly catalogue: Catalogue;
  readonly leakProfiles: LeakProfiles;
  readonly clock: Clock;
}

/** A node that gave its metrics. */
export interface Answer {
  readonly node: NodeInfo;
  readonly vitals: Vitals;
  readonly tracked: TrackedNode;
}

export interface Run extends SweepParts {
  readonly cluster: Cluster;
  readonly roster: Roster;
  readonly repository: Repository;
  readonly backfill: Backfill;
  readonly nowMs: number;
  readonly signal: AbortSignal;
}

/** A sweep is of no use without its store, so it ends where a check would carry on. */
export async function record(run: Run, probe: Probe): Promise<Assessment> {
  // SQLite answers at once, so nothing else here would let a command in.
  await ownTurn();
  run.signal.throwIfAborted();
  const assessment = await assess(run, probe);
  if (assessment.storeProblem) throw new ProblemError(assessment.storeProblem);
  return assessment;
}
