import type { Grant } from '../grant.ts';
import { componentOf } from '../../../../core/node/node-process.ts';
import type { Problem } from '../../../../core/node/problem.ts';
import { emergencyAdvice, type RestartTarget } from '../restart-command.ts';
import type { LeftOut } from '../restart-offer.ts';
import type { RestartRequest } from '../restart-request.ts';
import { DAY_MS, HOUR_MS } from '../../../../core/node/units.ts';
import { enqueue, hazard, hazardBeyond, isUsable, joinRequest, NO_HAZARDS } from '../decisions.ts';
import { alertsRefusal, clusterRefusal } from '../gates.ts';
import { Ledger } from '../ledger.ts';
import { widthOf } from '../pace.ts';
import { advanceGrant, isInForce, witnessRefusal } from './grants.ts';

/** What a standing approval does to requests, and when it turns to a person instead. */

const NODES_NAMED = 5;
const NODES_REMEMBERED = 50;
/** It asks for a person at most this often about other nodes, and this often about the same. */
const ASK_AGAIN_MS = { newNodes: HOUR_MS, sameNodes: DAY_MS };

/** Why it starts nothing now. It never queues a restart for later, since the evidence would age. */
export function grantHoldup(ledger: Ledger, target?: RestartTarget): Problem | null {
  const { cluster } = ledger.state;
  const closed = {
    code: 'outside-window',
    cause: 'No maintenance window is open.',
    next: target ? emergencyAdvice(cluster, target) : 'Restarts go on in the next one.',
  };
  return (
    clusterRefusal(ledger) ??
    witnessRefusal(ledger) ??
    (ledger.opensAtMs > ledger.nowMs ? closed : alertsRefusal(ledger))
  );
}

/** Why a request that it opened may not be launched after all. */
export function grantRefusal(
  ledger: Ledger,
  request: Pick<RestartRequest, 'grant'> & RestartTarget,
): Problem | null {
  return request.grant ? (grantOver(ledger, request) ?? grantHoldup(ledger, request)) : null;
}

export function grantOver(ledger: Ledger, request: Pick<RestartRequest, 'grant'>): Problem | null {
  if (!request.grant) return null;
  const grant = ledger.grant(request.grant.id);
  if (grant) advanceGrant(ledger, grant);
  if (grant && isInForce(ledger, grant)) return null;
  return {
    code: 'grant-over',
    cause: 'Its standing approval no longer stands.',
    next: 'Nothing was touched.',
  };
}

/** How many more restarts it may open now. Like a rollout's, its first goes alone. */
export function roomOf(ledger: Ledger, grant: Grant): number {
  const open = ledger.state.requests.filter(
    (r) => r.grant?.id === grant.id && r.state.kind !== 'done',
  );
  return (grant.restarts === 0 ? 1 : widthOf(ledger.policy, grant.nodes)) - open.length;
}

/** What the pre-flight found that an approver would have been shown. Only a person accepts that. */
export function hazardOf(request: RestartRequest): Problem | null {
  const found = hazardBeyond(request, NO_HAZARDS);
  return found && hazard(found.cause);
}

/** Queues the draft on the grant's approvals. Returns whether it did. */
export function openGranted(ledger: Ledger, grantId: string, draft: RestartRequest): boolean {
  const marked = { grant: { id: grantId, isCounted: false } };
  const grant = ledger.grant(grantId);
  if (!grant || grantRefusal(ledger, { ...draft, ...marked }) || roomOf(ledger, grant) <= 0)
    return false;
  const isCovered =
    draft.motive?.leak?.cause === grant.cause && componentOf(draft) === grant.component;
  if (!isCovered || hazardOf(draft) || !isUsable(ledger, draft)) return false;
  const open = ledger.openRequest(draft);
  if (open && (open.state.kind !== 'pending' || open.emergency || hazardOf(open))) return false;
  const request = joinRequest(ledger, draft, draft.id, null);
  Object.assign(request, marked, { motive: draft.motive, approvals: [...grant.approvals] });
  ledger.audit('requested', request, null, `It is due. ${draft.motive?.finding}`);
  enqueue(ledger, request);
  return true;
}

/** A node that needs a restart which a standing approval cannot give. */
export interface Stuck extends LeftOut {
  /** Whether it cannot wait for another window. */
  readonly isUrgent: boolean;
}

/** `stuck` has the most urgent first, so a node that turns critical is among those remembered. */
export function askForPerson({ nowMs }: Ledger, grant: Grant, stuck: readonly Stuck[]): void {
  if (grant.state.kind !== 'active' || stuck.length === 0) return;
  const { atMs = -Infinity, nodes: named = [], urgent = [] } = grant.asked ?? {};
  const first = stuck.slice(0, NODES_REMEMBERED);
  const hasNews = first.some(({ node, isUrgent }) => !(isUrgent ? urgent : named).includes(node));
  if (Math.abs(nowMs - atMs) < ASK_AGAIN_MS[hasNews ? 'newNodes' : 'sameNodes']) return;
  grant.asked = {
    atMs: nowMs,
    nodes: first.map(({ node }) => node),
    urgent: first.filter(({ isUrgent }) => isUrgent).map(({ node }) => node),
  };
  const nodes = stuck.slice(0, NODES_NAMED).map(({ node, problem }) => ({ node, problem }));
  grant.notices = [
    ...grant.notices.filter(({ kind }) => kind !== 'stuck'),
    { id: ++grant.revision, kind: 'stuck', nodes, count: stuck.length },
  ];
}
