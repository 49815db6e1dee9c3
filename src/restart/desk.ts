import { randomBytes } from 'node:crypto';
import pMap from 'p-map';
import type { Diagnosis, Leak } from '../diagnosis/diagnosis.ts';
import { type Problem, ProblemError, attempt, problemOf } from '../problem.ts';
import { formatBytes } from '../units.ts';
import {
  CLOSED,
  type Click,
  type Resumption,
  approveRequest,
  callOff,
  declareEmergency,
  joinRequest,
  pause,
  resume,
  updateDoomed,
  wouldKill,
} from './decisions.ts';
import { clusterRefusal, rateRefusal, waitOf } from './gates.ts';
import type { About, Ledger, LedgerBook } from './ledger.ts';
import {
  type Motive,
  type Place,
  type Request,
  type Rollout,
  type Wait,
  holdsSlot,
} from './request.ts';
import { MAX_ROLLOUT_NODES, approveRollout, joinRollout, stopRollout } from './rollout.ts';
import type { Inspection, Site } from './site.ts';

export type Offer =
  | { readonly kind: 'refused'; readonly problem: Problem }
  /** `wait` is what an approval now would have to wait for. */
  | { readonly kind: 'open'; readonly request: Request; readonly wait: Wait | null };

export interface RolloutOffer {
  readonly rollout: Rollout | null;
  readonly wait: Wait | null;
  readonly leftOut: readonly { readonly node: string; readonly problem: Problem }[];
  readonly warnings: readonly { readonly node: string; readonly text: string }[];
}

export interface Asking {
  /** Null when the bot offers it unasked. */
  readonly by: string | null;
  readonly diagnosis?: Diagnosis;
  /** The reason for an emergency. The caller has checked that `by` is an approver. */
  readonly emergency?: string;
}

const newId = (): string => randomBytes(8).toString('hex');

/**
 * Where people deal with one cluster's restarts. It only writes down what they decide; the
 * reconciler acts. Who counts as an approver is for the caller to check.
 */
export class Desk {
  readonly #book: LedgerBook;
  readonly #site: Site;
  readonly #onChange: () => void;

  constructor(book: LedgerBook, site: Site, onChange: () => void) {
    this.#book = book;
    this.#site = site;
    this.#onChange = onChange;
  }

  /** Runs the gates and the pre-flight, and opens or joins the node's request. Never fails. */
  async offer(node: string, asking: Asking): Promise<Offer> {
    try {
      const before = await this.#book.read();
      const active = before.openRequest(node);
      if (active && holdsSlot(active)) return { kind: 'open', request: active, wait: null };
      const inspection = await this.#inspect(before, node, asking);
      const id = newId();
      return await this.#change((ledger) => open(ledger, inspection, id, asking));
    } catch (error) {
      const problem = problemOf(error);
      if (asking.by && problem.code !== 'restarts-off' && !problem.code.startsWith('store-')) {
        await attempt(this.#change((ledger) => ledger.deny({ node }, asking.by, problem)));
      }
      return { kind: 'refused', problem };
    }
  }

  /** Offers the 50 nodes with the soonest evictions as one rolling restart, in that order. */
  async offerRollout(diagnoses: readonly Diagnosis[]): Promise<RolloutOffer> {
    const before = await this.#book.read();
    const refusal = clusterRefusal(before);
    if (refusal) throw new ProblemError(refusal);
    const inspect = async (diagnosis: Diagnosis): Promise<Inspection> => {
      const inspection = await this.#inspect(before, diagnosis.node ?? '', { by: null, diagnosis });
      if (inspection.doomed.length > 0) throw new ProblemError(wouldKill(inspection.doomed));
      return inspection;
    };
    const results = await pMap(
      diagnoses.toSorted(soonestEvictionFirst).slice(0, MAX_ROLLOUT_NODES),
      async (diagnosis) => ({ node: diagnosis.node ?? '', ...(await attempt(inspect(diagnosis))) }),
      { concurrency: 8 },
    );
    const fit = results.flatMap((result) => (result.ok ? [result.value] : []));
    const id = newId();
    return this.#change((ledger) => ({
      rollout:
        fit.length === 0
          ? null
          : joinRollout(
              ledger,
              fit.map(({ subject }) => subject),
              id,
            ),
      wait: waitOf(ledger, { id, emergency: null }),
      leftOut: results.flatMap((r) => (r.ok ? [] : [{ node: r.node, problem: r.problem }])),
      warnings: fit.flatMap(({ subject, warnings }) =>
        warnings.map((text) => ({ node: subject.node, text })),
      ),
    }));
  }

  read(): Promise<Ledger> {
    return this.#book.read();
  }

  approve(id: string, click: Click): Promise<Problem | null> {
    return this.#decide(id, click.by, (ledger, item) =>
      'steps' in item ? approveRollout(ledger, item, click) : approveRequest(ledger, item, click),
    );
  }

  callOff(id: string, click: Click): Promise<Problem | null> {
    return this.#decide(id, click.by, (ledger, item) =>
      'steps' in item ? stopRollout(ledger, item, click) : callOff(ledger, item, click),
    );
  }

  /** Notes that someone who may not has tried. */
  async deny(about: About, by: string, problem: Problem): Promise<void> {
    await this.#change((ledger) => ledger.deny(about, by, problem));
  }

  /** Makes a message that showed `revision` follow the request from there on. */
  async attach({ id, revision }: Pick<Request, 'id' | 'revision'>, place: Place): Promise<void> {
    await this.#change((ledger) => {
      const item = ledger.find(id);
      if (!item) return;
      ledger.attach(item, place);
      if (item.revision !== revision) item.revision++;
    });
  }

  pause(by: string): Promise<void> {
    return this.#change((ledger) => pause(ledger, by));
  }

  resume(by: string, evenHalted: boolean): Promise<Resumption> {
    return this.#change((ledger) => resume(ledger, by, evenHalted));
  }

  async #inspect(
    ledger: Ledger,
    node: string,
    { diagnosis, emergency }: Asking,
  ): Promise<Inspection> {
    const refusal = clusterRefusal(ledger) ?? rateRefusal(ledger, node, emergency !== undefined);
    if (refusal) throw new ProblemError(refusal);
    const inspection = await this.#site.inspect(node, 'offer');
    const observedAtMs = Date.parse(diagnosis?.observedAt ?? '');
    if (inspection.subject.processStartMs > observedAtMs + ledger.policy.RESTART_CLOCK_SKEW) {
      throw new ProblemError({
        code: 'restarted-since',
        cause: 'The kubelet has restarted since it was measured.',
        next: 'Check it again.',
      });
    }
    const leak = diagnosis?.leak;
    if (leak?.restartHelps !== false) return inspection;
    return { ...inspection, warnings: [wontHelp(leak), ...inspection.warnings] };
  }

  #decide(
    id: string,
    by: string,
    decide: (ledger: Ledger, item: Request | Rollout) => Problem | null,
  ): Promise<Problem | null> {
    return this.#change((ledger) => {
      const item = ledger.find(id);
      const refusal = item ? decide(ledger, item) : CLOSED;
      if (refusal) ledger.deny(item ?? { id }, by, refusal);
      return refusal;
    });
  }

  #change<R>(edit: (ledger: Ledger) => R): Promise<R> {
    return this.#book.change(edit).finally(this.#onChange);
  }
}

function open(ledger: Ledger, inspection: Inspection, id: string, asking: Asking): Offer {
  const request = joinRequest(ledger, inspection.subject, id, asking.by);
  if (holdsSlot(request)) return { kind: 'open', request, wait: null };
  request.warnings = inspection.warnings;
  if (asking.diagnosis) request.motive = motiveOf(asking.diagnosis);
  // Showing the button again keeps it alive, but must not keep an old first approval alive.
  if (request.approvals.length === 0 && !request.emergency) {
    request.expiresAtMs = ledger.nowMs + ledger.policy.RESTART_REQUEST_TTL;
  }
  // A rollout's request is left to the reconciler, which skips the node rather than ask again.
  if (!request.rolloutId) updateDoomed(ledger, request, inspection.doomed);
  if (asking.by && asking.emergency) declareEmergency(ledger, request, asking.by, asking.emergency);
  return { kind: 'open', request, wait: waitOf(ledger, request) };
}

export function wontHelp({ cure }: Leak): string {
  return `A restart will not cure this leak. ${cure ?? ''}`.trim();
}

function motiveOf({ summary, advice, rssBytes, kubeletVersion, leak }: Diagnosis): Motive {
  const rss = rssBytes === null ? null : `RSS was ${formatBytes(rssBytes)}.`;
  const finding = [rss, summary, advice[0]?.text].filter(Boolean).join(' ');
  return { finding, kubeletVersion, upgradeTo: leak?.upgradeTo ?? null };
}

function soonestEvictionFirst(a: Diagnosis, b: Diagnosis): number {
  const seconds = ({ forecast }: Diagnosis): number =>
    forecast?.earliestSeconds ?? Number.MAX_VALUE;
  return seconds(a) - seconds(b) || (b.rssBytes ?? 0) - (a.rssBytes ?? 0);
}
