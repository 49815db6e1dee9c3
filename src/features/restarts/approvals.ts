import { type NodeProcess, RUNTIME_NAME } from '../../core/node/node-process.ts';
import { attempt, type Problem, ProblemError, problemOf } from '../../core/node/problem.ts';
import type { Cluster } from '../../platform/kube/cluster.ts';
import { type Drafts, isUsable } from './drafts.ts';
import { runPreflight, newId, type Wish } from './preflight.ts';
import type { RestartCluster } from './kube/restart-cluster.ts';
import type { LedgerStore } from './ledger-store.ts';
import type { RestartTables } from './records/tables.ts';
import type { Approval, NodeApproval } from './rules/approval.ts';
import { approve, callOff, type Click, CLOSED } from './rules/decisions.ts';
import { endApproval } from './rules/endings.ts';
import type { About, Ledger } from './rules/ledger.ts';
import {
  declareEmergency,
  newNodeApproval,
  openOrJoin,
  takeFromRollout,
} from './rules/one-node.ts';
import { pause, resume, type Resumption } from './rules/pause.ts';
import {
  type ApprovalReport,
  nodeReport,
  reportOf,
  restartReport,
  type RestartReport,
  type RolloutReport,
  rolloutReport,
  type StandingReport,
  successorOf,
} from './rules/report.ts';
import { holdsSlot, isSameNodeProcess } from './rules/restart.ts';
import { newRollout, openRollout, type RolloutPlan } from './rules/rollout.ts';
import {
  openStanding,
  type StandingWish,
  witnessRefusal,
} from './rules/standing/standing-approval.ts';
import type { Witness } from './witness.ts';

export interface ApprovalsParts {
  readonly ledgers: LedgerStore;
  readonly drafts: Drafts;
  readonly backlogs: RestartTables['backlogs'];
  readonly witness: Pick<Witness, 'confirm' | 'afterStop'>;
  readonly cluster: RestartCluster;
  /** Called after every change of the ledger. */
  readonly onChange: () => void;
}

export type ApprovalsOf = (cluster: Pick<Cluster, 'name'>) => Approvals;

export interface Decision {
  /** Null if the click did what it was meant to. */
  readonly refusal: Problem | null;
  /** Null if the button stands for nothing any more. */
  readonly report: ApprovalReport | null;
}

/** A button for one process, and when it was shown. */
interface ShownButton {
  readonly process: NodeProcess;
  readonly sinceMs: number;
}

/**
 * One cluster's approvals. It only writes down what people decide, and the reconciler acts. The
 * caller has checked that they may.
 */
export class Approvals {
  readonly cluster: RestartCluster;
  readonly #parts: ApprovalsParts;

  constructor(parts: ApprovalsParts) {
    this.cluster = parts.cluster;
    this.#parts = parts;
  }

  ledger(): Promise<Ledger> {
    return this.#parts.ledgers.read();
  }

  change<R>(edit: (ledger: Ledger) => R): Promise<R> {
    return this.#parts.ledgers.change(edit).finally(this.#parts.onChange);
  }

  /**
   * What a button would approve, for someone who only looks. It reads the cluster, and leaves the
   * ledger and the audit trail alone. Throws the reason not to restart.
   */
  async draft(wish: Wish): Promise<RestartReport> {
    const ledger = await this.ledger();
    const restart = ledger.openRestart(wish);
    if (restart) return restartReport(ledger, restart);
    const shown = await runPreflight(this.cluster, ledger, wish, 'preview');
    return draftReport(ledger, await this.#parts.drafts.save(ledger, shown));
  }

  /** Opens or joins the node's approval. Throws the reason not to restart, which is audited. */
  async askForNode(wish: Wish, by: string): Promise<RestartReport> {
    try {
      const before = await this.ledger();
      const running = before.openRestart(wish);
      const shown =
        running && holdsSlot(running)
          ? running
          : await runPreflight(this.cluster, before, wish, 'request');
      const freshId = newId();
      return await this.change((ledger) => {
        if (wish.emergency) takeFromRollout(ledger, wish);
        const id =
          shown === running
            ? running.id
            : openOrJoin(ledger, newNodeApproval(ledger, shown, freshId), by);
        const what = wish.component === 'runtime' ? ` of ${RUNTIME_NAME}` : '';
        ledger.audit('requested', aboutOf(ledger, id), by, `Asked for a restart${what}.`);
        if (wish.emergency) declareEmergency(ledger, id, by, wish.emergency);
        const report = reportOf(ledger, id);
        if (report?.scope !== 'node') throw new ProblemError(CLOSED);
        return report;
      });
    } catch (error) {
      const problem = problemOf(error);
      if (problem.code !== 'restarts-off' && !problem.code.startsWith('store-')) {
        await attempt(this.change((ledger) => ledger.deny(wish, by, problem)));
      }
      throw error;
    }
  }

  /** With every node left out, there is nothing to approve, and the ledger is left alone. */
  async askForList(wish: RolloutPlan, by: string): Promise<RolloutReport> {
    const id = newId();
    if (wish.later) await this.#parts.backlogs.set(id, wish.later.nodes);
    return this.change((ledger) => {
      const rollout = newRollout(ledger, wish, id, by);
      const opened = rollout.tally.nodes > 0 ? openRollout(ledger, rollout) : rollout;
      return rolloutReport(ledger, opened);
    });
  }

  /** It is for the cluster that answers now, so nobody sees it until the ledger is bound to that one. */
  async askForCause(wish: StandingWish, by: string): Promise<StandingReport> {
    const id = newId();
    const report = await this.change((ledger) => ({
      ...openStanding(ledger, wish, id, by),
      cluster: ledger.state.cluster,
    }));
    const confirmed = await attempt(this.#parts.witness.confirm());
    const refusal = confirmed.ok ? witnessRefusal(confirmed.value) : confirmed.problem;
    if (!refusal) return report;
    await this.edit(id, (ledger, unseen) => endApproval(ledger, unseen, refusal.cause));
    throw new ProblemError(refusal);
  }

  /** What a button's id stands for now. With `shown`, that includes whatever has come in its place. */
  async find(id: string, shown?: ShownButton): Promise<ApprovalReport | null> {
    const ledger = await this.ledger();
    const own = reportOf(ledger, id);
    if (own) return own;
    const draft = await this.#parts.drafts.get(id);
    const laterId = draft?.usedFor ?? (shown && successorOf(ledger, shown.process, shown.sinceMs));
    if (draft?.usedFor !== null) return reportOf(ledger, laterId ?? '');
    // Of two pre-flights that both wait for a click, the later one has the present hazards.
    const isOvertaken = laterId && !isOfferedLater(draft.approval, ledger.approval(laterId));
    return isOvertaken ? reportOf(ledger, laterId) : draftReport(ledger, draft.approval);
  }

  approve(id: string, click: Click): Promise<Decision> {
    return this.#decide(id, click.by, (ledger, realId, isNew) => {
      if (isNew)
        ledger.audit('requested', aboutOf(ledger, id), click.by, 'Pressed the restart button.');
      const refusal = approve(ledger, realId, click);
      if (refusal) ledger.deny(aboutOf(ledger, realId), click.by, refusal);
      return refusal;
    });
  }

  /** Anyone can click, any number of times, so a click that changes nothing is not audited. */
  async callOff(id: string, by: string): Promise<Decision> {
    const decision = await this.#decide(id, by, (ledger, realId) => callOff(ledger, realId, by));
    await this.#parts.witness.afterStop();
    return decision;
  }

  async pause(by: string): Promise<void> {
    await this.change((ledger) => pause(ledger, by));
    await this.#parts.witness.afterStop();
  }

  resume(by: string, evenHalted: boolean): Promise<Resumption> {
    return this.change((ledger) => resume(ledger, by, evenHalted));
  }

  /** Does nothing if the ledger no longer has it. */
  edit(id: string, edit: (ledger: Ledger, approval: Approval) => void): Promise<void> {
    return this.change((ledger) => {
      const approval = ledger.approval(id);
      if (approval) edit(ledger, approval);
    });
  }

  /** The first click on a draft's button puts it into the ledger, in the same write. */
  async #decide(
    id: string,
    by: string,
    decide: (ledger: Ledger, realId: string, isNew: boolean) => Problem | null,
  ): Promise<Decision> {
    const { drafts } = this.#parts;
    const draft = await drafts.get(id);
    const unused = draft?.usedFor === null ? draft.approval : null;
    const decision = await this.change((ledger): Decision => {
      const opens = unused && !reportOf(ledger, id) && isUsable(ledger, unused);
      // A copy, since this runs again if someone else wrote first, and must not find its own consent.
      const realId = opens
        ? openOrJoin(ledger, structuredClone(unused), by)
        : (draft?.usedFor ?? id);
      const refusal = decide(ledger, realId, !!opens && realId === id);
      return { refusal, report: reportOf(ledger, realId) };
    });
    if (unused && decision.report) await attempt(drafts.markUsed(id, decision.report.id));
    return decision;
  }
}

function aboutOf(ledger: Ledger, id: string): About {
  return ledger.restart(id) ?? ledger.approval(id) ?? { id };
}

/** Its button leads to the process's pending approval, if there is one, and so shows how far that is. */
function draftReport(ledger: Ledger, draft: NodeApproval): RestartReport {
  const pending = ledger.pendingApproval(draft);
  const { consents, emergency } = pending && isSameNodeProcess(pending, draft) ? pending : draft;
  return nodeReport(ledger, { ...draft, consents, emergency });
}

function isOfferedLater({ state }: Approval, other: Approval | undefined): boolean {
  return (
    state.kind === 'pending' &&
    other?.state.kind === 'pending' &&
    state.expiresAtMs > other.state.expiresAtMs
  );
}
