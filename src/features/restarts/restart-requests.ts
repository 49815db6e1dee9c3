import { type Diagnosis, severityRank } from '../../core/node/diagnosis.ts';
import { type Restartable, RUNTIME_NAME } from '../../core/node/node-process.ts';
import { attempt, type Problem, ProblemError, problemOf } from '../../core/node/problem.ts';
import { kubeletOf, type NodeReport } from '../../core/node/report.ts';
import type { RestartPolicy } from '../../platform/config/types.ts';
import type { Cluster } from '../../platform/kube/cluster.ts';
import { draftRequest, findingOn, type Wish } from './draft-request.ts';
import type { Drafts } from './drafts.ts';
import {
  offerForCause,
  offerForNodes,
  type RolloutParts,
  type WholeCause,
} from './rollout-offers.ts';
import {
  approveRequest,
  callOff,
  type Click,
  CLOSED,
  declareEmergency,
  isSameNodeProcess,
  isUsable,
  openFromDraft,
} from './rules/decisions.ts';
import { waitOf } from './rules/gates.ts';
import type { About, Ledger } from './rules/ledger.ts';
import { pause, resume, type Resumption } from './rules/pause.ts';
import { reportOf } from './rules/report.ts';
import type { Offer, RestartReport, RolloutOffer } from './rules/restart-offer.ts';
import {
  type Approvable,
  holdsSlot,
  type MessageRef,
  type RestartRequest,
  type Rollout,
} from './rules/restart-request.ts';
import { approveRollout, stopRollout } from './rules/rollout.ts';
import type { Witness } from './witness.ts';

export interface RestartRequestsParts extends RolloutParts {
  readonly drafts: Drafts;
  readonly witness: Witness;
  /** Called after every change of the ledger. */
  readonly onChange: () => void;
}

export type RequestsOf = (cluster: Cluster) => RestartRequests;

export interface Asking extends Omit<Wish, 'node'> {
  readonly by: string;
}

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
   * ledger and the audit trail alone. Null without a leak or a critical suspect. Never fails.
   */
  async preview(report: NodeReport, only?: Restartable): Promise<Offer | null> {
    const component = only ?? toBlame(report, this.#parts.ledgers.policy);
    const { node } = report;
    const finding = findingOn(report, component);
    if (!finding || !node || !callsForRestart(finding)) return null;
    const { leak } = finding;
    if (leak?.restartHelps === false) return { kind: 'useless', cure: leak.cure };
    try {
      const ledger = await this.ledger();
      const open = ledger.openRequest({ node, component });
      if (open && open.state.kind !== 'pending') return offerOf(ledger, open);
      const wish = { node, component, report };
      const draft = await draftRequest(this.#parts, ledger, wish, 'preview');
      const { approvals = [], emergency = null } =
        open && isSameNodeProcess(open, draft) ? open : {};
      return offerOf(ledger, { ...(await this.#parts.drafts.save(draft)), approvals, emergency });
    } catch (error) {
      return { kind: 'refused', problem: problemOf(error) };
    }
  }

  /** Runs the gates and the pre-flight, and opens or joins the node's request. Never fails. */
  async ask(node: string, asking: Asking): Promise<Exclude<Offer, { kind: 'useless' }>> {
    const { by, component, emergency } = asking;
    try {
      const before = await this.ledger();
      const active = before.openRequest({ node, component });
      const draft =
        active && holdsSlot(active)
          ? null
          : await draftRequest(this.#parts, before, { ...asking, node }, 'request');
      const offer = await this.#change((ledger) => {
        const request = draft
          ? openFromDraft(ledger, draft, by)
          : ledger.request(active?.id ?? null);
        if (!request) throw new ProblemError(CLOSED);
        const what = component === 'runtime' ? ` of ${RUNTIME_NAME}` : '';
        ledger.audit('requested', request, by, `Asked for a restart${what}.`);
        const canHurry = ['pending', 'queued'].includes(request.state.kind);
        if (emergency && canHurry) declareEmergency(ledger, request, by, emergency);
        return offerOf(ledger, request);
      });
      await attempt(this.#parts.drafts.link(offer.request));
      return offer;
    } catch (error) {
      const problem = problemOf(error);
      if (problem.code !== 'restarts-off' && !problem.code.startsWith('store-')) {
        await attempt(this.deny({ node, component }, by, problem));
      }
      return { kind: 'refused', problem };
    }
  }

  askRollout(
    diagnoses: readonly NodeReport[],
    by: string,
    component: Restartable = 'kubelet',
  ): Promise<RolloutOffer> {
    return offerForNodes(this.#parts, diagnoses, component, by).finally(this.#parts.onChange);
  }

  askForCause(whole: WholeCause, by: string): Promise<RolloutOffer> {
    return offerForCause(this.#parts, whole, by).finally(this.#parts.onChange);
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
  async callOff(id: string, click: Click): Promise<Decision> {
    const decision = await this.#decide(id, click.by, (ledger, item) => {
      if (!item) return CLOSED;
      return 'steps' in item ? stopRollout(ledger, item, click) : callOff(ledger, item, click);
    });
    await this.#parts.witness.afterStop();
    return decision;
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

  async pause(by: string): Promise<void> {
    await this.#change((ledger) => pause(ledger, by));
    await this.#parts.witness.afterStop();
  }

  resume(by: string, evenHalted: boolean): Promise<Resumption> {
    return this.#change((ledger) => resume(ledger, by, evenHalted));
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

/** A message has one restart button. Where both programs leak, it is for the one that does more good. */
function toBlame(report: NodeReport, policy: RestartPolicy): Restartable {
  const runtime = findingOn(report, 'runtime');
  const kubelet = kubeletOf(report);
  if (!kubelet.leak) return 'runtime';
  if (!runtime?.leak || runtime.leak.restartHelps === false || !policy.RESTART_RUNTIME) {
    return 'kubelet';
  }
  const isWorse = severityRank(runtime.severity) > severityRank(kubelet.severity);
  return isWorse || kubelet.leak.restartHelps === false ? 'runtime' : 'kubelet';
}

function callsForRestart({ verdict, severity }: Pick<Diagnosis, 'verdict' | 'severity'>): boolean {
  return verdict === 'leak' || (verdict === 'suspect' && severity === 'critical');
}
