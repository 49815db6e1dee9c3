// When a standing approval turns to a person.
import { DAY_MS, HOUR_MS } from '../../../../core/node/units.ts';
import type { LeftOut, StandingApproval } from '../approval.ts';
import type { Ledger } from '../ledger.ts';

const NODES_NAMED = 5;
const NODES_REMEMBERED = 50;
/** It asks for a person at most this often about other nodes, and this often about the same. */
const ASK_AGAIN_MS = { newNodes: HOUR_MS, sameNodes: DAY_MS };

/** A node that needs a restart which a standing approval cannot give. */
export interface Stuck extends LeftOut {
  /** Whether it cannot wait for another window. */
  readonly isUrgent: boolean;
}

/** `stuck` has the most urgent first, so a node that turns critical is among those remembered. */
export function askForPerson(
  { state, nowMs }: Ledger,
  approval: StandingApproval,
  stuck: readonly Stuck[],
): void {
  if (approval.state.kind !== 'active' || stuck.length === 0) return;
  const { atMs = -Infinity, nodes: named = [], urgent = [] } = approval.asked ?? {};
  const first = stuck.slice(0, NODES_REMEMBERED);
  const hasNews = first.some(({ node, isUrgent }) => !(isUrgent ? urgent : named).includes(node));
  if (Math.abs(nowMs - atMs) < ASK_AGAIN_MS[hasNews ? 'newNodes' : 'sameNodes']) return;
  approval.asked = {
    atMs: nowMs,
    nodes: first.map(({ node }) => node),
    urgent: first.filter(({ isUrgent }) => isUrgent).map(({ node }) => node),
  };
  const nodes = stuck.slice(0, NODES_NAMED).map(({ node, problem }) => ({ node, problem }));
  const count = stuck.length;
  state.notices.push({ kind: 'stuck', approvalId: approval.id, atMs: nowMs, nodes, count });
}
