import { isDeepStrictEqual } from 'node:util';
import { uniqBy } from 'es-toolkit/array';
import {
  type NodeProcess,
  type Restartable,
  RUNTIME_NAME,
} from '../../../core/node/node-process.ts';
import { plural } from '../../../core/node/units.ts';
import {
  exclusionsOf,
  isUnapproved,
  type LeftOut,
  MAX_ROLLOUT_NODES,
  type Rollout,
} from './approval.ts';
import { addToTally, endApproval } from './endings.ts';
import { shutdownRefusal } from './gates.ts';
import { commonWarnings, wouldKill } from './hazards.ts';
import type { Ledger } from './ledger.ts';
import { isOutdated, makeRestart, newApproval, roomOf } from './making.ts';
import { EMERGENCY_PENDING } from './one-node.ts';
import { isSameNodeProcess, type ShownProcess } from './restart.ts';
import { digestOf } from './text.ts';

// The approval of a list of nodes, which makes a few restarts at a time.

const MAX_CAUSES = 2;

export interface RolloutPlan {
  readonly component: Restartable;
  /** Those that have had their pre-flight, in the order of their turns. */
  readonly first: readonly ShownProcess[];
  /** The others. The caller has saved their list. */
  readonly later?: { readonly cause: string; readonly nodes: readonly NodeProcess[] };
  readonly leftOut: readonly LeftOut[];
}

/** One that is not in the ledger yet. */
export function newRollout(ledger: Ledger, plan: RolloutPlan, id: string, by: string): Rollout {
  const { component, first, later, leftOut } = plan;
  const all = [...first, ...(later?.nodes ?? [])];
  // The rollout's message shows no node's evidence, and the ledger must stay small.
  const waiting = first.map(({ diagnosis, ...shown }) => ({
    ...shown,
    diagnosis: diagnosis && { ...diagnosis, lead: [], evidence: [] },
  }));
  const diagnoses = waiting.flatMap(({ diagnosis }) =>
    (diagnosis?.leak ?? diagnosis?.upgradeTo) ? diagnosis : [],
  );
  const warnings = commonWarnings(first.map((shown) => shown.warnings));
  return {
    ...newApproval(ledger, id, all.length, by),
    scope: 'list',
    component,
    order: all.slice(0, MAX_ROLLOUT_NODES).map(({ node }) => node),
    leftOut: exclusionsOf(leftOut),
    diagnoses: uniqBy(diagnoses, ({ leak }) => leak?.title).slice(0, MAX_CAUSES),
    waiting,
    backlog: later ? { cause: later.cause, warnings, size: later.nodes.length, taken: 0 } : null,
  };
}

/** Anyone can ask, any number of times, so an equal offer is joined and an older plan is replaced. */
export function openRollout(ledger: Ledger, fresh: Rollout): Rollout {
  const unapproved = ledger.approvalsFor('list').filter(isUnapproved);
  for (const older of unapproved) {
    const isReplaced = fresh.backlog && older.backlog?.cause === fresh.backlog.cause;
    if (isReplaced) endApproval(ledger, older, 'A newer plan has taken its place.');
  }
  const same = unapproved.find((other) => isSameOffer(other, fresh));
  if (same) Object.assign(same, fresh, { id: same.id });
  else ledger.state.approvals.push(fresh);
  const text = `Asked for a rolling restart: ${describeRollout(fresh)}.`;
  ledger.audit('requested', same ?? fresh, fresh.requestedBy, text);
  return same ?? fresh;
}

function isSameOffer(a: Rollout, b: Rollout): boolean {
  if (a.backlog || b.backlog || !isDeepStrictEqual(a.order, b.order)) return false;
  return a.waiting.every((one, turn) => {
    const other = b.waiting[turn];
    return (
      !!other && isSameNodeProcess(one, other) && isDeepStrictEqual(one.warnings, other.warnings)
    );
  });
}

export function advanceRollout(ledger: Ledger, rollout: Rollout): void {
  const { state, tally } = rollout;
  if (state.kind === 'stopping') return endApproval(ledger, rollout, state.reason);
  if (state.kind !== 'active') return;
  const shutdown = shutdownRefusal(ledger);
  if (shutdown) return endApproval(ledger, rollout, shutdown.cause);
  for (const shown of rollout.waiting) {
    if (roomOf(ledger, rollout) <= 0) break;
    // A restart of this node that was approved apart from the rollout goes first.
    if (!ledger.openRestart(shown)) takeTurn(ledger, rollout, shown);
  }
  if (tally.over === tally.nodes) endApproval(ledger, rollout, null);
}

function takeTurn(ledger: Ledger, rollout: Rollout, shown: ShownProcess): void {
  rollout.waiting = rollout.waiting.filter((each) => each !== shown);
  const { node } = shown;
  if (isOutdated(ledger, shown)) return addToTally(ledger, rollout, node, { kind: 'superseded' });
  const own = ledger.pendingApproval(shown);
  if (own && (own.emergency || own.doomed.length > 0)) {
    const problem = own.emergency ? EMERGENCY_PENDING : wouldKill(own.doomed);
    return addToTally(ledger, rollout, node, { kind: 'refused', problem });
  }
  // The same turn gets the same id after a rollback of the store, so the host's marker stops it.
  const id = digestOf(`${rollout.id}/${node}`, 16);
  const restart = makeRestart(ledger, rollout, shown, id);
  ledger.audit('requested', restart, null, 'Its turn in a rolling restart has come.');
}

/** Whether it is about to run out of waiting nodes, and its backlog has more. */
export function needsRefill({ state, waiting, backlog }: Rollout): boolean {
  if (state.kind !== 'active' || !backlog || backlog.taken >= backlog.size) return false;
  return waiting.length < MAX_ROLLOUT_NODES / 2;
}

/** `list` is the whole backlog, or null if the store has lost it. */
export function refill(
  ledger: Ledger,
  rollout: Rollout,
  list: readonly NodeProcess[] | null,
): void {
  const { backlog, waiting, diagnoses } = rollout;
  if (!backlog || !needsRefill(rollout)) return;
  if (list?.length !== backlog.size) {
    const hasWork = waiting.length + ledger.underWay(rollout).length > 0;
    if (!hasWork) endApproval(ledger, rollout, 'The store has lost its list of nodes.');
    return;
  }
  const diagnosis = diagnoses[0] ? { ...diagnoses[0], text: '' } : null;
  for (const process of list.slice(backlog.taken, backlog.taken + MAX_ROLLOUT_NODES)) {
    waiting.push({ ...process, doomed: [], warnings: backlog.warnings, diagnosis });
    backlog.taken++;
  }
}

/** For the audit trail, while it is pending. */
export function describeRollout({ component, waiting, backlog }: Rollout): string {
  const rest = backlog ? [`${plural(backlog.size, 'more node')} with ${backlog.cause}`] : [];
  const prefix = component === 'runtime' ? `${RUNTIME_NAME} on ` : '';
  return prefix + [...waiting.map(({ node }) => node), ...rest].join(', ');
}
