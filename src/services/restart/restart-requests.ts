import { randomBytes } from 'node:crypto';
import pMap from 'p-map';
import type { Diagnosis } from '../../model/diagnosis.ts';
import { type Problem, ProblemError, attempt, problemOf } from '../../model/problem.ts';
import type { Offer, RestartReport, RolloutOffer } from '../../model/restart-offer.ts';
import { wontHelp } from '../../model/restart-outcome.ts';
import {
  type Approvable,
  MAX_ROLLOUT_NODES,
  type MessageRef,
  type Motive,
  type RestartRequest,
  type Rollout,
  holdsSlot,
} from '../../model/restart-request.ts';
import {
  CLOSED,
  type Click,
  approveRequest,
  callOff,
  declareEmergency,
  isSameKubelet,
  isUsable,
  newRequest,
  openFromDraft,
  wouldKill,
} from '../../restart/decisions.ts';
import { clusterRefusal, rateRefusal, waitOf } from '../../restart/gates.ts';
import type { About, Ledger } from '../../restart/ledger.ts';
import { type Resumption, pause, resume } from '../../restart/pause.ts';
import { reportOf } from '../../restart/report.ts';
import { approveRollout, joinRollout, stopRollout } from '../../restart/rollout.ts';
import type { Cluster } from '../ports/cluster.ts';
import type { Purpose, RestartCluster } from '../ports/restart-cluster.ts';
import type { Wording } from '../ports/wording.ts';
import type { Drafts } from './drafts.ts';
import type { LedgerStore } from './ledger-store.ts';

export interface RestartRequestsParts {
  readonly ledgers: LedgerStore;
  readonly drafts: Drafts;
  readonly cluster: RestartCluster;
  readonly wording: Pick<Wording, 'motiveText' | 'plainTitleOf'>;
  /** Called after every change of the ledger. */
  readonly onChange: () => void;
}

export type RequestsOf = (cluster: Cluster) => RestartRequests;

export interface Asking {
  readonly by: string;
  readonly diagnosis?: Diagnosis;
  /** The reason for an emergency. */
  readonly emergency?: string | null;
}

const INSPECTED_AT_ONCE = 8;

const newId = (): string => randomBytes(8).toString('hex');

/**
 * One cluster's restart requests. It only writes down what people decide, and the reconciler acts.
 * `RestartService` has checked that they may.
 */
export class RestartRequests {
  readonly #parts: RestartRequestsParts;

  constructor(parts: RestartRequestsParts) {
    this.#parts = parts;
  }

  ledger(): Promise<Ledger> {
    return this.#parts.ledgers.read();
  }

  /**
   * The button for a leak that someone has only looked at. It reads the cluster and leaves the
   * ledger and the audit trail alone. Null without a leak. Never fails.
   */
  async preview(diagnosis: Diagnosis): Promise<Offer | null> {
    const { leak, node } = diagnosis;
    if (!leak || !node) return null;
    if (leak.restartHelps === false) return { kind: 'useless', cure: leak.cure };
    try {
      const ledger = await this.ledger();
      const open = ledger.openRequest(node);
      if (open && open.state.kind !== 'pending') return offerOf(ledger, open);
      const draft = await this.#draft(ledger, node, { diagnosis }, 'preview');
      const { approvals = [], emergency = null } = open && isSameKubelet(open, draft) ? open : {};
      return offerOf(ledger, { ...(await this.#parts.drafts.save(draft)), approvals, emergency });
    } catch (error) {
      return { kind: 'refused', problem: problemOf(error) };
    }
  }

  /** Runs the gates and the pre-flight, and opens or joins the node's request. Never fails. */
  async ask(node: string, asking: Asking): Promise<Exclude<Offer, { kind: 'useless' }>> {
    const { by, emergency } = asking;
    try {
      const before = await this.ledger();
      const active = before.openRequest(node);
      const draft =
        active && holdsSlot(active) ? null : await this.#draft(before, node, asking, 'request');
      const offer = await this.#change((ledger) => {
        const request = draft
          ? openFromDraft(ledger, draft, by)
          : ledger.request(active?.id ?? null);
        if (!request) throw new ProblemError(CLOSED);
        ledger.audit('requested', request, by, 'Asked for a restart.');
        const canHurry = ['pending', 'queued'].includes(request.state.kind);
        if (emergency && canHurry) declareEmergency(ledger, request, by, emergency);
        return offerOf(ledger, request);
      });
      await attempt(this.#parts.drafts.link(offer.request));
      return offer;
    } catch (error) {
      const problem = problemOf(error);
      if (problem.code !== 'restarts-off' && !problem.code.startsWith('store-')) {
        await attempt(this.deny({ node }, by, problem));
      }
      return { kind: 'refused', problem };
    }
  }

  /** Asks for a rolling restart of the nodes with the soonest evictions, in that order. */
  async askRollout(diagnoses: readonly Diagnosis[], by: string): Promise<RolloutOffer> {
    const before = await this.ledger();
    const refusal = clusterRefusal(before);
    if (refusal) throw new ProblemError(refusal);
    const draftOf = async (diagnosis: Diagnosis): Promise<RestartRequest> => {
      const draft = await this.#draft(before, diagnosis.node ?? '', { diagnosis }, 'request');
      if (draft.doomed.length > 0) throw new ProblemError(wouldKill(draft.doomed));
      return draft;
    };
    const results = await pMap(
      diagnoses.toSorted(soonestEvictionFirst).slice(0, MAX_ROLLOUT_NODES),
      async (diagnosis) => ({ node: diagnosis.node ?? '', ...(await attempt(draftOf(diagnosis))) }),
      { concurrency: INSPECTED_AT_ONCE },
    );
    const fit = results.flatMap((result) => (result.ok ? [result.value] : []));
    const kubelets = fit.map(({ node, uid, processStartMs, motive }) => ({
      node,
      uid,
      processStartMs,
      motive,
    }));
    const id = newId();
    return this.#change((ledger) => ({
      rollout: fit.length === 0 ? null : joinRollout(ledger, kubelets, id, by),
      wait: waitOf(ledger, { id, emergency: null }),
      leftOut: results.flatMap((r) => (r.ok ? [] : [{ node: r.node, problem: r.problem }])),
      warnings: fit.flatMap(({ node, warnings }) => warnings.map((text) => ({ node, text }))),
    }));
  }

  /** What a button's id stands for: a request, a rollout, or a draft that nobody has used. */
  async find(id: string): Promise<RestartRequest | Rollout | null> {
    const [ledger, draft] = await Promise.all([this.ledger(), this.#parts.drafts.get(id)]);
    const unused = draft?.requestId === null ? draft.request : null;
    return ledger.find(draft?.requestId ?? id) ?? unused;
  }

  approve(id: string, click: Click): Promise<Decision> {
    return this.#decide(id, click.by, (ledger, item, isNew) => {
      if (item && isNew) ledger.audit('requested', item, click.by, 'Pressed the restart button.');
      const refusal = item ? approveEither(ledger, item, click) : CLOSED;
      if (refusal) ledger.deny(item ?? { id }, click.by, refusal);
      return refusal;
    });
  }

  /** Anyone can click, any number of times, so a click that changes nothing is not audited. */
  callOff(id: string, click: Click): Promise<Decision> {
    return this.#decide(id, click.by, (ledger, item) => {
      if (!item) return CLOSED;
      return 'steps' in item ? stopRollout(ledger, item, click) : callOff(ledger, item, click);
    });
  }

  /** Notes that someone who may not has tried. */
  async deny(about: About, by: string, problem: Problem): Promise<void> {
    await this.#change((ledger) => ledger.deny(about, by, problem));
  }

  /** Makes a message that showed `revision` follow the request from there on. */
  async attach({ id, revision }: Shown, message: MessageRef): Promise<void> {
    if (!(await this.ledger()).find(id)) return this.#parts.drafts.attach(id, message);
    await this.#change((ledger) => {
      const item = ledger.find(id);
      if (!item) return;
      ledger.attach(item, message);
      if (item.revision !== revision) item.revision++;
    });
  }

  pause(by: string): Promise<void> {
    return this.#change((ledger) => pause(ledger, by));
  }

  resume(by: string, evenHalted: boolean): Promise<Resumption> {
    return this.#change((ledger) => resume(ledger, by, evenHalted));
  }

  /** A request for the node's kubelet, with its hazards. Throws the reason not to restart it. */
  async #draft(
    ledger: Ledger,
    node: string,
    { diagnosis, emergency }: Omit<Asking, 'by'>,
    purpose: Purpose,
  ): Promise<RestartRequest> {
    const refusal = clusterRefusal(ledger) ?? rateRefusal(ledger, node, !!emergency);
    if (refusal) throw new ProblemError(refusal);
    const { kubelet, doomed, warnings } = await this.#parts.cluster.inspect(node, purpose);
    const observedAtMs = Date.parse(diagnosis?.observedAt ?? '');
    if (kubelet.processStartMs > observedAtMs + ledger.policy.RESTART_CLOCK_SKEW) {
      throw new ProblemError({
        code: 'restarted-since',
        cause: 'The kubelet has restarted since it was measured.',
        next: 'Check it again.',
      });
    }
    const leak = diagnosis?.leak;
    return {
      ...newRequest(ledger, kubelet, newId()),
      doomed,
      warnings: leak?.restartHelps === false ? [wontHelp(leak.cure), ...warnings] : warnings,
      motive: diagnosis ? this.#motiveOf(diagnosis) : null,
    };
  }

  #motiveOf(diagnosis: Diagnosis): Motive {
    const { wording } = this.#parts;
    const { leak, version } = diagnosis;
    return {
      finding: wording.motiveText(diagnosis),
      kubeletVersion: version,
      upgradeTo: leak?.upgradeTo ?? null,
      leak: leak ? { title: wording.plainTitleOf(leak.symptom), cure: leak.cure } : undefined,
    };
  }

  /** The first click on a draft's button puts its request into the ledger, in the same write. */
  async #decide(
    id: string,
    by: string,
    decide: (
      ledger: Ledger,
      item: RestartRequest | Rollout | null,
      isNew: boolean,
    ) => Problem | null,
  ): Promise<Decision> {
    const { drafts } = this.#parts;
    const draft = await drafts.get(id);
    const unused = draft?.requestId === null ? draft.request : null;
    const decision = await this.#change((ledger): Decision => {
      const known = ledger.find(draft?.requestId ?? id);
      const opened =
        !known && unused && isUsable(ledger, unused) && openFromDraft(ledger, unused, by);
      const item = known ?? (opened || null);
      const refusal = decide(ledger, item, !known && item?.id === id);
      return { refusal, report: item && reportOf(ledger, item) };
    });
    if (unused && decision.report) await attempt(drafts.markUsed(id, decision.report.item.id));
    return decision;
  }

  #change<R>(edit: (ledger: Ledger) => R): Promise<R> {
    return this.#parts.ledgers.change(edit).finally(this.#parts.onChange);
  }
}

export interface Decision {
  /** Null if the click did what it was meant to. */
  readonly refusal: Problem | null;
  /** Null if the button stands for nothing any more. */
  readonly report: RestartReport | null;
}

/** A request or a rollout, as a message showed it. */
export type Shown = Pick<Approvable, 'id' | 'revision'>;

function approveEither(
  ledger: Ledger,
  item: RestartRequest | Rollout,
  click: Click,
): Problem | null {
  return 'steps' in item
    ? approveRollout(ledger, item, click)
    : approveRequest(ledger, item, click);
}

function offerOf(ledger: Ledger, request: RestartRequest): Offer & { kind: 'open' } {
  return { kind: 'open', request, wait: holdsSlot(request) ? null : waitOf(ledger, request) };
}

function soonestEvictionFirst(a: Diagnosis, b: Diagnosis): number {
  const seconds = ({ forecast }: Diagnosis): number =>
    forecast?.earliestSeconds ?? Number.MAX_VALUE;
  return seconds(a) - seconds(b) || (b.rssBytes ?? 0) - (a.rssBytes ?? 0);
}
