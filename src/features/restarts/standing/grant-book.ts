import type { Restartable } from '../../../core/node/node-process.ts';
import { attempt, type Problem, ProblemError } from '../../../core/node/problem.ts';
import type { NodeReport } from '../../../core/node/report.ts';
import type { Cluster } from '../../../platform/kube/cluster.ts';
import { type DraftingParts, draftRequest, newId } from '../draft-request.ts';
import type { GrantAudience } from '../grant-audience.ts';
import { LedgerStore } from '../ledger-store.ts';
import type { Shown } from '../restart-requests.ts';
import type { Click } from '../rules/decisions.ts';
import type { Grant, GrantScope } from '../rules/grant.ts';
import { Ledger } from '../rules/ledger.ts';
import type { LeftOut } from '../rules/restart-offer.ts';
import type { MessageRef } from '../rules/restart-request.ts';
import {
  askForPerson,
  hazardOf,
  openGranted,
  type Stuck,
} from '../rules/standing/granted-requests.ts';
import {
  approveGrant,
  endGrant,
  GRANT_CLOSED,
  offerGrant,
  recountGrant,
  witnessRefusal,
} from '../rules/standing/grants.ts';
import type { Witness } from '../witness.ts';
import { relayGrantNews } from './grant-news.ts';

export interface GrantBookParts extends DraftingParts {
  readonly ledgers: LedgerStore;
  readonly witness: Witness;
  /** Called after every change of the ledger. */
  readonly onChange: () => void;
}

export type GrantsOf = (cluster: Cluster) => GrantBook;

/** One cluster's standing approvals. It only writes them down: the caller has checked who may. */
export class GrantBook {
  readonly #parts: GrantBookParts;

  constructor(parts: GrantBookParts) {
    this.#parts = parts;
  }

  ledger(): Promise<Ledger> {
    return this.#parts.ledgers.read();
  }

  /** Those that are not over. */
  async list(): Promise<Grant[]> {
    return (await this.ledger()).state.grants.filter(({ state }) => state.kind !== 'done');
  }

  /** It is for the cluster that answers now, so nobody sees it until the ledger is bound to that one. */
  async offer(scope: GrantScope, by: string): Promise<Grant> {
    const id = newId();
    const grant = await this.#change((ledger) => offerGrant(ledger, scope, id, by));
    const confirmed = await attempt(this.#parts.witness.confirm());
    const refusal = confirmed.ok ? witnessRefusal(confirmed.value) : confirmed.problem;
    if (!refusal) return grant;
    await this.#edit(id, (ledger, unseen) => endGrant(ledger, unseen, refusal.cause));
    throw new ProblemError(refusal);
  }

  /** Resolves to the reason if it refuses. */
  approve(id: string, click: Click): Promise<Problem | null> {
    return this.#change((ledger) => {
      const grant = ledger.grant(id);
      const refusal = grant ? approveGrant(ledger, grant, click) : GRANT_CLOSED;
      if (refusal) ledger.deny({ id }, click.by, refusal);
      return refusal;
    });
  }

  async end(id: string, reason: string, by: string | null): Promise<void> {
    await this.#edit(id, (ledger, grant) => endGrant(ledger, grant, reason, by));
    await this.#parts.witness.afterStop();
  }

  /** Makes a message that showed `revision` follow the grant from there on. */
  attach({ id, revision }: Shown, message: MessageRef): Promise<void> {
    return this.#edit(id, (ledger, grant) => {
      ledger.attach(grant, message);
      if (grant.revision !== revision) grant.revision++;
    });
  }

  relayNews(audience: GrantAudience): Promise<void> {
    return relayGrantNews(this.#parts.ledgers, audience);
  }

  recount(id: string, removed: readonly string[]): Promise<void> {
    return this.#edit(id, (ledger, grant) => recountGrant(ledger, grant, removed));
  }

  /** `ROLLOUT_CONCURRENCY` can be a share of these, and a leak spreads. */
  noteNodes(id: string, nodes: number): Promise<void> {
    return this.#edit(id, (_, grant) => (grant.nodes = nodes));
  }

  /** The nodes that no restart could be opened for, by what a list of the nodes shows. */
  screen(
    nodes: readonly string[],
    component: Restartable,
    isUnattended: boolean,
  ): Promise<LeftOut[]> {
    return this.#parts.cluster.screen(nodes, component, isUnattended);
  }

  askForPerson(id: string, stuck: readonly Stuck[]): Promise<void> {
    return this.#edit(id, (ledger, grant) => askForPerson(ledger, grant, stuck));
  }

  /** Runs the gates and the pre-flight, and queues the restart if the grant has room. Throws a refusal. */
  async restart({ id, component }: Grant, report: NodeReport): Promise<boolean> {
    const wish = { node: report.node, component, report };
    const draft = await draftRequest(this.#parts, await this.ledger(), wish, 'request');
    const hazard = hazardOf(draft);
    if (hazard) throw new ProblemError(hazard);
    return this.#change((ledger) => openGranted(ledger, id, draft));
  }

  #edit(id: string, edit: (ledger: Ledger, grant: Grant) => void): Promise<void> {
    return this.#change((ledger) => {
      const grant = ledger.grant(id);
      if (grant) edit(ledger, grant);
    });
  }

  #change<R>(edit: (ledger: Ledger) => R): Promise<R> {
    return this.#parts.ledgers.change(edit).finally(this.#parts.onChange);
  }
}
