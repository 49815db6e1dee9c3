import type { NodeProcess } from '../../core/node/node-process.ts';
import type { RestartTables } from './records/tables.ts';
import { isSameNodeProcess } from './rules/decisions.ts';
import { withMessage } from './rules/ledger.ts';
import type { Draft } from './rules/restart-offer.ts';
import type { MessageRef, RestartRequest } from './rules/restart-request.ts';

/** The restart buttons that one cluster's checks, alerts and digests have shown. */
export class Drafts {
  readonly #tables: Pick<RestartTables, 'drafts' | 'latestDrafts'>;
  readonly #cluster: string;

  constructor(tables: Pick<RestartTables, 'drafts' | 'latestDrafts'>, cluster: string) {
    this.#tables = tables;
    this.#cluster = cluster;
  }

  get(id: string): Promise<Draft | null> {
    return this.#tables.drafts.get(this.#key(id));
  }

  /** Returns it as saved. All unused buttons for one process share a draft, and so an id. */
  async save(fresh: RestartRequest): Promise<RestartRequest> {
    const renewed = await this.#changeLatest(fresh, ({ request: { id, places }, requestId }) =>
      requestId === null ? { request: { ...fresh, id, places }, requestId } : null,
    );
    if (renewed) return renewed.request;
    await this.#change(fresh.id, () => ({ request: fresh, requestId: null }));
    await this.#tables.latestDrafts.update(this.#latestKey(fresh), () => ({
      value: fresh.id,
      result: undefined,
    }));
    return fresh;
  }

  /** Notes a message that shows the button, so that it can follow the request later. */
  async attach(id: string, message: MessageRef): Promise<void> {
    await this.#change(id, (draft) => {
      const places = withMessage(draft?.request.places ?? [], message);
      return draft && { ...draft, request: { ...draft.request, places } };
    });
  }

  async markUsed(id: string, requestId: string): Promise<void> {
    await this.#change(id, (draft) => (draft?.requestId === null ? { ...draft, requestId } : null));
  }

  /** Makes the buttons shown for the request's process stand for it, and returns their messages. */
  async link(request: RestartRequest): Promise<MessageRef[]> {
    const linked = await this.#changeLatest(request, (draft) => {
      const isFree = draft.requestId === null && request.state.kind !== 'done';
      return isFree || draft.requestId === request.id ? { ...draft, requestId: request.id } : null;
    });
    return linked?.request.places ?? [];
  }

  async #changeLatest(
    process: NodeProcess,
    edit: (draft: Draft) => Draft | null,
  ): Promise<Draft | null> {
    const id = await this.#tables.latestDrafts.get(this.#latestKey(process));
    if (id === null) return null;
    return this.#change(id, (draft) =>
      draft && isSameNodeProcess(draft.request, process) ? edit(draft) : null,
    );
  }

  /** Where `edit` returns null, nothing changes. */
  #change(id: string, edit: (draft: Draft | null) => Draft | null): Promise<Draft | null> {
    return this.#tables.drafts.update(this.#key(id), (draft) => {
      const result = edit(draft);
      return { value: result ?? draft, result };
    });
  }

  #latestKey({ node, component }: NodeProcess): string {
    return this.#key(component === 'runtime' ? `${node}/runtime` : node);
  }

  #key(name: string): string {
    return `${this.#cluster}/${name}`;
  }
}
