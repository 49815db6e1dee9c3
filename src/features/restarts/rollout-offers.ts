import pMap from 'p-map';
import type { Diagnosis } from '../../core/node/diagnosis.ts';
import { type NodeProcess, processOf, type Restartable } from '../../core/node/node-process.ts';
import { attempt, ProblemError } from '../../core/node/problem.ts';
import { kubeletOf, type NodeReport } from '../../core/node/report.ts';
import { Backlogs } from './backlogs.ts';
import { type DraftingParts, draftRequest, newId, type Wish } from './draft-request.ts';
import { LedgerStore } from './ledger-store.ts';
import { wouldKill } from './rules/decisions.ts';
import { clusterRefusal, componentRefusal, rateRefusal, waitOf } from './rules/gates.ts';
import { paceOf } from './rules/pace.ts';
import type { LeftOut, RolloutOffer } from './rules/restart-offer.ts';
import { MAX_ROLLOUT_NODES, type RestartRequest } from './rules/restart-request.ts';
import { isAlarming, joinRollout } from './rules/rollout.ts';
import { commonWarnings } from './rules/warning.ts';

export interface RolloutParts extends DraftingParts {
  readonly ledgers: LedgerStore;
  readonly backlogs: Backlogs;
}

/** The nodes that have one cause, with the soonest evictions first. */
export interface WholeCause {
  readonly cause: string;
  readonly component: Restartable;
  readonly members: readonly NodeProcess[];
  readonly lastDiagnosisOf: (node: string) => Promise<NodeReport | undefined>;
}

interface Candidates {
  readonly component: Restartable;
  /** These get their pre-flight now. */
  readonly first: readonly Pick<Wish, 'node' | 'report'>[];
  readonly later?: { readonly cause: string; readonly members: readonly NodeProcess[] };
  readonly leftOut?: readonly LeftOut[];
}

const INSPECTED_AT_ONCE = 8;

/** Asks for a rolling restart of a few nodes, those with the soonest evictions first. */
export function offerForNodes(
  parts: RolloutParts,
  diagnoses: readonly NodeReport[],
  component: Restartable,
  by: string,
): Promise<RolloutOffer> {
  const first = diagnoses
    .toSorted(soonestEvictionFirst)
    .map((report) => ({ node: report.node, report }));
  return offer(parts, { component, first }, by);
}

/** The gates run on every node, at the cost of one list. Only the first few get a pre-flight now. */
export async function offerForCause(
  parts: RolloutParts,
  { cause, component, members, lastDiagnosisOf }: WholeCause,
  by: string,
): Promise<RolloutOffer> {
  const names = members.map(({ node }) => node);
  const [ledger, screened] = await Promise.all([
    parts.ledgers.read(),
    parts.cluster.screen(names, component),
  ]);
  const problems = new Map(screened.map(({ node, problem }) => [node, problem]));
  for (const node of new Set(ledger.state.launches.map((launch) => launch.node))) {
    const problem = rateRefusal(ledger, { node, component }, false);
    if (problem && !problems.has(node)) problems.set(node, problem);
  }
  const fit = members.filter(({ node }) => !problems.has(node));
  const first = await Promise.all(
    fit
      .slice(0, MAX_ROLLOUT_NODES)
      .map(async ({ node }) => ({ node, report: await lastDiagnosisOf(node) })),
  );
  const leftOut = names.flatMap((node) => {
    const problem = problems.get(node);
    return problem ? { node, problem } : [];
  });
  const later = { cause, members: fit.slice(MAX_ROLLOUT_NODES) };
  return offer(parts, { component, first, later, leftOut }, by);
}

async function offer(
  parts: RolloutParts,
  { component, first, later, leftOut = [] }: Candidates,
  by: string,
): Promise<RolloutOffer> {
  const before = await parts.ledgers.read();
  const refusal = clusterRefusal(before) ?? componentRefusal(before, component);
  if (refusal) throw new ProblemError(refusal);
  const draftOf = async (wish: Wish): Promise<RestartRequest> => {
    const draft = await draftRequest(parts, before, { ...wish, component }, 'request');
    if (draft.doomed.length > 0) throw new ProblemError(wouldKill(draft.doomed));
    return draft;
  };
  const results = await pMap(
    first,
    async (wish) => ({ node: wish.node, ...(await attempt(draftOf(wish))) }),
    { concurrency: INSPECTED_AT_ONCE },
  );
  const fit = results.flatMap((result) => (result.ok ? [result.value] : []));
  const unfit = results.flatMap((r) => (r.ok ? [] : [{ node: r.node, problem: r.problem }]));
  const subjects = fit.map((draft) => ({
    ...processOf(draft),
    motive: draft.motive,
    warnings: draft.warnings,
  }));

  const id = newId();
  const isHopeless =
    fit.length === 0 && unfit.every(({ problem }) => isAlarming({ kind: 'refused', problem }));
  const rest = isHopeless ? [] : (later?.members ?? []);
  const motive = fit[0]?.motive ? { ...fit[0].motive, finding: '' } : null;
  const warnings = commonWarnings(fit.map((draft) => draft.warnings));
  const backlog =
    later && rest.length > 0
      ? { cause: later.cause, component, motive, warnings, size: rest.length }
      : undefined;
  if (backlog) await parts.backlogs.save(id, rest);
  const order = [...subjects, ...rest].map(({ node }) => node);
  return parts.ledgers.change((ledger) => ({
    rollout: order.length === 0 ? null : joinRollout(ledger, { id, subjects, backlog }, by),
    order,
    pace: paceOf(ledger, order.length),
    wait: waitOf(ledger, { id, emergency: null }),
    leftOut: [...leftOut, ...unfit],
  }));
}

function soonestEvictionFirst(first: NodeReport, second: NodeReport): number {
  const [a, b] = [kubeletOf(first), kubeletOf(second)];
  const seconds = ({ forecast }: Diagnosis): number =>
    forecast?.earliestSeconds ?? Number.MAX_VALUE;
  return seconds(a) - seconds(b) || (b.rssBytes ?? 0) - (a.rssBytes ?? 0);
}
