// What approvals of every scope share: their start, their expiry, and how they make a restart.
import type { NodeProcess } from '../../../core/node/node-process.ts';
import { type Approval, emptyTally, isOver, type NodeApproval, type Unscoped } from './approval.ts';
import { isAhead } from './clock-jump.ts';
import { endApproval, endUnapproved } from './endings.ts';
import { waitOf } from './gates.ts';
import type { Ledger } from './ledger.ts';
import { widthOf } from './pace.ts';
import { isSameNodeProcess, type Restart, type ShownProcess, shownProcessOf } from './restart.ts';

export function newApproval(
  ledger: Ledger,
  id: string,
  nodes: number,
  by: string | null,
): Unscoped {
  return {
    id,
    requestedBy: by,
    consents: [],
    state: pendingFromNow(ledger),
    tally: emptyTally(nodes),
    wait: waitOf(ledger, { id, emergency: null }),
    place: null,
  };
}

export function pendingFromNow({ nowMs, policy }: Ledger): Approval['state'] {
  return { kind: 'pending', expiresAtMs: nowMs + policy.RESTART_REQUEST_TTL };
}

export function hasExpired({ nowMs, policy }: Ledger, { state }: Approval): boolean {
  if (state.kind !== 'pending') return false;
  const shownAtMs = state.expiresAtMs - policy.RESTART_REQUEST_TTL;
  return nowMs >= state.expiresAtMs || isAhead(shownAtMs, nowMs);
}

export function endIfExpired(ledger: Ledger, approval: Approval): void {
  if (!hasExpired(ledger, approval)) return;
  if (approval.scope === 'node') endUnapproved(ledger, approval, { kind: 'expired' });
  else endApproval(ledger, approval, 'Nobody approved it in time.');
}

/** How many more restarts it may make now. Its first goes alone, so that one that does harm does it once. */
export function roomOf(ledger: Ledger, approval: Approval): number {
  const { restarted, nodes } = approval.tally;
  return (restarted === 0 ? 1 : widthOf(ledger.policy, nodes)) - ledger.underWay(approval).length;
}

export function newRestart(
  id: string,
  shown: ShownProcess,
  approval: Pick<Approval, 'id' | 'scope' | 'consents'>,
): Restart {
  return {
    ...shownProcessOf(shown),
    id,
    approvalId: approval.id,
    scope: approval.scope,
    consents: [...approval.consents],
    emergency: null,
    state: { kind: 'queued', wait: null },
    hasSavedProfile: false,
    launch: null,
  };
}

/** The process's own pending approval. One that has expired, or is for a former process, is ended. */
export function pendingFor(ledger: Ledger, process: NodeProcess): NodeApproval | undefined {
  const pending = ledger.pendingApproval(process);
  if (!pending) return undefined;
  if (isSameNodeProcess(pending, process)) endIfExpired(ledger, pending);
  else endUnapproved(ledger, pending, { kind: 'superseded' });
  return isOver(pending) ? undefined : pending;
}

/** Whether the ledger knows of a later process on that node. */
export function isOutdated(ledger: Ledger, process: NodeProcess): boolean {
  const open = ledger.openRestart(process) ?? ledger.pendingApproval(process);
  return (
    !!open && !isSameNodeProcess(open, process) && open.processStartMs > process.processStartMs
  );
}

/**
 * Queues a restart on the approval's consent. If the node was waiting for an approval of its own,
 * the restart takes that one's place and its id, so that its messages and its audit trail go on.
 */
export function makeRestart(
  ledger: Ledger,
  approval: Approval,
  shown: ShownProcess,
  id: string,
): Restart {
  const { state } = ledger;
  const own = approval.scope === 'node' ? undefined : pendingFor(ledger, shown);
  state.approvals = state.approvals.filter((each) => each !== own);
  const restart = newRestart(own?.id ?? id, shown, approval);
  restart.diagnosis ??= own?.diagnosis ?? null;
  if (approval.scope === 'node') restart.emergency = approval.emergency;
  state.restarts.push(restart);
  restart.state = { kind: 'queued', wait: waitOf(ledger, restart) };
  return restart;
}
