import pMap from 'p-map';
import type { Diagnosis } from '../../core/node/diagnosis.ts';
import type { NodeProcess, Restartable } from '../../core/node/node-process.ts';
import { attempt, ProblemError } from '../../core/node/problem.ts';
import type { NodeReport } from '../../core/node/report.ts';
import type { Approvals } from './approvals.ts';
import { runPreflight, type Wish } from './preflight.ts';
import { MAX_ROLLOUT_NODES } from './rules/approval.ts';
import { isAlarming } from './rules/endings.ts';
import { clusterRefusal, componentRefusal, rateRefusal } from './rules/gates.ts';
import { wouldKill } from './rules/hazards.ts';
import type { ShownProcess } from './rules/restart.ts';
import type { RolloutPlan } from './rules/rollout.ts';
import { findingOn } from './rules/shown-diagnosis.ts';

// Finds out which nodes a rolling restart can cover, and in what order.

/** The nodes that have one cause, with the soonest evictions first. */
export interface WholeCause {
  readonly cause: string;
  readonly component: Restartable;
  readonly members: readonly NodeProcess[];
  readonly lastReportOf: (node: string) => Promise<NodeReport | undefined>;
}

export const PREFLIGHTS_AT_ONCE = 8;

/** For a few nodes, each of which gets its pre-flight now. */
export function planForNodes(
  approvals: Approvals,
  reports: readonly NodeReport[],
  component: Restartable,
): Promise<RolloutPlan> {
  const wishes = reports
    .toSorted((a, b) => soonestEvictionFirst(findingOn(a, component), findingOn(b, component)))
    .map((report) => ({ node: report.node, report }));
  return preflightAll(approvals, wishes, component);
}

/** The gates run on every node, at the cost of one list. Only the first few get a pre-flight now. */
export async function planForCause(
  approvals: Approvals,
  { cause, component, members, lastReportOf }: WholeCause,
): Promise<RolloutPlan> {
  const names = members.map(({ node }) => node);
  const [ledger, problems] = await Promise.all([
    approvals.ledger(),
    approvals.cluster.screen(names, component),
  ]);
  for (const node of new Set(ledger.state.launches.map((launch) => launch.node))) {
    const problem = rateRefusal(ledger, { node, component }, false);
    if (problem && !problems.has(node)) problems.set(node, problem);
  }
  const fit = members.filter(({ node }) => !problems.has(node));
  const wishes = await Promise.all(
    fit
      .slice(0, MAX_ROLLOUT_NODES)
      .map(async ({ node }) => ({ node, report: await lastReportOf(node) })),
  );
  const gated = names.flatMap((node) => {
    const problem = problems.get(node);
    return problem ? { node, problem } : [];
  });
  const { first, leftOut } = await preflightAll(approvals, wishes, component);
  const isHopeless =
    first.length === 0 && leftOut.every(({ problem }) => isAlarming({ kind: 'refused', problem }));
  const nodes = isHopeless ? [] : fit.slice(MAX_ROLLOUT_NODES);
  const later = nodes.length > 0 ? { cause, nodes } : undefined;
  return { component, first, later, leftOut: [...gated, ...leftOut] };
}

async function preflightAll(
  approvals: Approvals,
  wishes: readonly Wish[],
  component: Restartable,
): Promise<RolloutPlan> {
  const ledger = await approvals.ledger();
  const refusal = clusterRefusal(ledger) ?? componentRefusal(ledger, component);
  if (refusal) throw new ProblemError(refusal);
  const preflight = async (wish: Wish): Promise<ShownProcess> => {
    const shown = await runPreflight(approvals.cluster, ledger, { ...wish, component }, 'request');
    if (shown.doomed.length > 0) throw new ProblemError(wouldKill(shown.doomed));
    return shown;
  };
  const results = await pMap(
    wishes,
    async (wish) => ({ node: wish.node, ...(await attempt(preflight(wish))) }),
    { concurrency: PREFLIGHTS_AT_ONCE },
  );
  return {
    component,
    first: results.flatMap((result) => (result.ok ? result.value : [])),
    leftOut: results.flatMap((result) => (result.ok ? [] : result)),
  };
}

function soonestEvictionFirst(a?: Diagnosis, b?: Diagnosis): number {
  const seconds = (of?: Diagnosis): number => of?.forecast?.earliestSeconds ?? Number.MAX_VALUE;
  return seconds(a) - seconds(b) || (b?.rssBytes ?? 0) - (a?.rssBytes ?? 0);
}
