import { componentOf } from '../../core/node/node-process.ts';
import { createHash } from 'node:crypto';
import { newId } from './inspect-process.ts';
import type { Draft, RestartTables } from './records/tables.ts';
import type { NodeApproval } from './rules/approval.ts';
import { Ledger } from './rules/ledger.ts';
import { newNodeApproval } from './rules/one-node.ts';
import { reportOf } from './rules/report.ts';
import { isSameNodeProcess, type ShownProcess } from './rules/restart.ts';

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
    const digest = createHash('sha256')
      .update(`${shown.node}/${componentOf(shown)}`)
      .digest('hex');
    const freshId = digest.slice(0, KEY_LENGTH) + newId().slice(KEY_LENGTH);
    return this.#table.update(draftKey(this.#cluster, freshId), (known) => {
      const unused = known?.usedFor === null ? known.approval : null;
      const isShared =
        unused?.node === shown.node &&
        isSameNodeProcess(unused, shown) &&
        !reportOf(ledger, unused.id);
      const approval = newNodeApproval(ledger, shown, isShared ? unused.id : freshId);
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
