import { groupBy } from '../../../core/node/group-by.ts';
import type { Outlook } from '../../../core/node/outlook.ts';
import { attempt, type Problem } from '../../../core/node/problem.ts';
import { hasApprovers } from '../../../platform/access/clusters.ts';
import type { Cluster } from '../../../platform/kube/cluster.ts';
import { outlooksOf, type TrackedNode } from '../../nodes/index.ts';
import type { RestartsParts } from '../parts.ts';
import { clusterRefusal, componentRefusal } from '../rules/gates.ts';
import type { Ledger } from '../rules/ledger.ts';

/** What a plan is made from. */
export interface PlanBasis {
  readonly ledger: Ledger;
  readonly tracked: readonly TrackedNode[];
  readonly outlooks: readonly GatedOutlook[];
  /** Why the verdicts could not be brought up to date. */
  readonly problem: Problem | null;
  /** What keeps the bot from any restart in the cluster now, although it has approvers. */
  readonly holdup: Problem | null;
}

interface GatedOutlook extends Outlook {
  readonly gate?: Problem;
}

/** `isUnattended` also counts as a gate what only a person may accept. */
export async function planBasisOf(
  { views, nodes, approvalsOf }: RestartsParts,
  cluster: Cluster,
  { selector, isUnattended }: { readonly selector: string | null; readonly isUnattended: boolean },
): Promise<PlanBasis> {
  const { briefs, problem } = await views.current(cluster, selector);
  const roster = await nodes.roster(cluster.name);
  const approvals = approvalsOf(cluster);
  const ledger = await approvals.ledger();
  const tracked = briefs.flatMap(({ node }) => roster.get(node) ?? []);
  const all = tracked
    .flatMap((node) => outlooksOf(node, ledger.nowMs))
    .map((outlook) =>
      componentRefusal(ledger, outlook.component ?? undefined)
        ? { ...outlook, component: null }
        : outlook,
    );
  // Without approvers, restarts are made by hand and no gate applies.
  if (!hasApprovers(cluster)) return { ledger, tracked, outlooks: all, problem, holdup: null };

  let holdup = clusterRefusal(ledger);
  const outlooks: GatedOutlook[] = [];
  for (const [component, some] of groupBy(all, (outlook) => outlook.component)) {
    const names = some.map(({ node }) => node);
    const screened =
      component && (await attempt(approvals.cluster.screen(names, component, isUnattended)));
    if (screened && !screened.ok) holdup ??= screened.problem;
    for (const outlook of some) {
      const gate = screened?.ok ? screened.value.get(outlook.node) : undefined;
      outlooks.push({ ...outlook, isGated: gate !== undefined, gate });
    }
  }
  return { ledger, tracked, outlooks, problem, holdup };
}
