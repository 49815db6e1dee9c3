import { componentOf } from '../../core/node/node-process.ts';
import { newId } from './preflight.ts';
import type { Draft, RestartTables } from './records/tables.ts';
import type { NodeApproval } from './rules/approval.ts';
import type { Ledger } from './rules/ledger.ts';
import { hasExpired, isOutdated } from './rules/making.ts';
import { newNodeApproval } from './rules/one-node.ts';
import { reportOf, successorOf } from './rules/report.ts';
import { isSameNodeProcess, type ShownProcess } from './rules/restart.ts';
import { digestOf } from './rules/text.ts';

/** A draft's id starts with a digest of its node and program, so one key finds it by either. */
const KEY_LENGTH = 10;

export function draftKey(cluster: string, id: string): string {
  return `${cluster}/${id.slice(0, KEY_LENGTH)}`;
}

/** The restart buttons that one cluster's checks, alerts and digests have shown: one for each program. */
export class Drafts {
  readonly #table: RestartTables['drafts'];
  readonly #cluster: string;

  constructor(table: RestartTables['drafts'], cluster: string) {
    this.#table = table;
    this.#cluster = cluster;
  }

  async get(id: string): Promise<Draft | null> {
    const draft = await this.#table.get(draftKey(this.#cluster, id));
    return draft?.approval.id === id ? draft : null;
  }

  /** Returns it as saved. All unused buttons for one process share a draft, and so an id. */
  save(ledger: Ledger, shown: ShownProcess): Promise<NodeApproval> {
    const digest = digestOf(`${shown.node}/${componentOf(shown)}`, KEY_LENGTH);
    const freshId = digest + newId().slice(KEY_LENGTH);
    return this.#table.update(draftKey(this.#cluster, freshId), (known) => {
      const unused = known?.usedFor === null ? known.approval : null;
      const id = unused && isRenewable(ledger, unused, shown) ? unused.id : freshId;
      const approval = newNodeApproval(ledger, shown, id);
      return { value: { approval, usedFor: null }, result: approval };
    });
  }

  markUsed(id: string, usedFor: string): Promise<void> {
    return this.#table.update(draftKey(this.#cluster, id), (draft) => ({
      value: draft?.approval.id === id ? { ...draft, usedFor: draft.usedFor ?? usedFor } : draft,
      result: undefined,
    }));
  }
}

/** Not once it has expired, its process has been decided on elsewhere, or the node has a later one. */
export function isUsable(ledger: Ledger, draft: NodeApproval): boolean {
  if (hasExpired(ledger, draft)) return false;
  const successor = reportOf(ledger, successorOf(ledger, draft, shownAtMs(ledger, draft)) ?? '');
  const isDecided = successor?.scope === 'node' && successor.progress.kind === 'done';
  return !isDecided && !isOutdated(ledger, draft);
}

/** A runtime's start time is not known, so only the ledger can tell that it is a new process. */
function isRenewable(ledger: Ledger, draft: NodeApproval, shown: ShownProcess): boolean {
  const isSame = draft.node === shown.node && isSameNodeProcess(draft, shown);
  const wasRestarted = ledger.state.launches.some(
    ({ node, atMs }) => node === draft.node && atMs > shownAtMs(ledger, draft),
  );
  return isSame && !wasRestarted && !reportOf(ledger, draft.id) && isUsable(ledger, draft);
}

function shownAtMs({ policy }: Ledger, { state }: NodeApproval): number {
  return state.kind === 'pending' ? state.expiresAtMs - policy.RESTART_REQUEST_TTL : 0;
}
