import type { Problem } from '../../../core/node/problem.ts';
import type { NodeBrief } from '../../../core/node/report.ts';
import { type Roster, unreached } from '../../nodes/index.ts';
import type { SweepSummary } from '../records/tables.ts';

/** One cluster, or the part of it that a selector picks, as last measured. */
export interface ClusterView {
  readonly cluster: string;
  /** Null if it never was. */
  readonly measuredAtMs: number | null;
  /** Why there is nothing newer. */
  readonly problem: Problem | null;
  readonly briefs: readonly NodeBrief[];
  /** The leaks of the last week, which an upgrade may be curing. */
  readonly recentLeaks: readonly RecentLeak[];
  /** The nodes whose leaking kubelet was restarted, by anyone, with no fix shown since. */
  readonly restarted?: ReadonlySet<string>;
  /** When each node that has stopped answering last did. A leak's status dates from then. */
  readonly lastAnswerMsByNode?: ReadonlyMap<string, number>;
  /** The store was away, so there were no trends to go by. */
  readonly withoutHistory?: true;
}

export type RecentLeak = SweepSummary['recentLeaks'][number];

export interface PastRestart {
  readonly cluster: string;
  readonly node: string;
  readonly outcome: string;
}

/** A cluster's nodes as they stand now: while its sweeps fail, none of them is known to be well. */
export function asOf(last: SweepSummary | null, roster: Roster): Roster {
  if (!last?.problem) return roster;
  const { problem, triedAtMs } = last;
  return new Map([...roster].map(([name, node]) => [name, unreached(node, problem, triedAtMs)]));
}

/** What a list must know of a cluster's nodes that their briefs do not say. */
export function remarksOn(roster: Roster): Pick<ClusterView, 'restarted' | 'lastAnswerMsByNode'> {
  const restarted = new Set<string>();
  const lastAnswerMsByNode = new Map<string, number>();
  for (const [node, { cases, contact, pending, judged }] of roster) {
    if (cases.some(({ state, restartedAtMs }) => state === 'freed' && restartedAtMs !== null)) {
      restarted.add(node);
    }
    const last = pending.at(-1) ?? judged?.reading;
    if (contact === 'silent' && last) lastAnswerMsByNode.set(node, last.atMs);
  }
  return { restarted, lastAnswerMsByNode };
}
