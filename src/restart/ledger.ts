import type { Clock } from '../clock.ts';
import type { ClusterSettings } from '../config/settings.ts';
import type { Problem } from '../problem.ts';
import { Records } from '../store/records.ts';
import type { Store } from '../store/store.ts';
import type { AuditEntry, AuditEvent } from './audit.ts';
import { describeOutcome } from './outcome.ts';
import {
  type Approvable,
  type Outcome,
  type Place,
  type Request,
  type RequestState,
  type Rollout,
  progressOf,
} from './request.ts';

export type Policy = Pick<ClusterSettings, Extract<keyof ClusterSettings, `RESTART_${string}`>>;

/** All of a cluster's restart state. It changes as one record, so no gate can race another. */
export interface LedgerState {
  readonly cluster: string;
  pause: { readonly by: string; readonly atMs: number } | null;
  halt: { readonly node: string } | null;
  requests: Request[];
  rollouts: Rollout[];
  /** Recent launches, for cooldowns and daily caps. */
  launches: { readonly id: string; readonly node: string; readonly atMs: number }[];
  launchCount: number;
  /** Audit entries are saved with the change that they tell of, and moved to the trail later. */
  outbox: AuditEntry[];
  sequence: number;
}

/** The request, the node or both that an audit entry concerns. */
export interface About {
  readonly id?: string;
  readonly node?: string;
}

const MAX_PLACES = 8;

/** A private copy of the state at one moment, with the changes that every part needs. */
export class Ledger {
  readonly state: LedgerState;
  readonly policy: Policy;
  readonly nowMs: number;

  constructor(state: LedgerState, policy: Policy, nowMs: number) {
    this.state = state;
    this.policy = policy;
    this.nowMs = nowMs;
  }

  request(id: string | null): Request | undefined {
    return this.state.requests.find((request) => request.id === id);
  }

  rollout(id: string | null): Rollout | undefined {
    return this.state.rollouts.find((rollout) => rollout.id === id);
  }

  /** What a button's id stands for. */
  find(id: string): Request | Rollout | undefined {
    return this.request(id) ?? this.rollout(id);
  }

  /** A node has at most one. */
  openRequest(node: string): Request | undefined {
    return this.state.requests.find((r) => r.node === node && r.state.kind !== 'done');
  }

  audit(event: AuditEvent, about: About, by: string | null, text: string): void {
    this.state.outbox.push({
      at: new Date(this.nowMs).toISOString(),
      sequence: ++this.state.sequence,
      cluster: this.state.cluster,
      node: about.node ?? null,
      requestId: about.id ?? null,
      event,
      by,
      text,
    });
  }

  deny(about: About, by: string | null, { cause }: Problem): void {
    this.audit('denied', about, by, `Was told: ${cause}`);
  }

  move(request: Request, state: RequestState): void {
    const isNews = JSON.stringify(progressOf(state)) !== JSON.stringify(progressOf(request.state));
    request.state = state;
    if (!isNews) return;
    request.revision++;
    const rollout = this.rollout(request.rolloutId);
    if (rollout) rollout.revision++;
  }

  finish(request: Request, outcome: Outcome): void {
    this.move(request, { kind: 'done', outcome, atMs: this.nowMs, podRemoved: !request.launch });
    this.audit(
      outcome.kind,
      request,
      'by' in outcome ? outcome.by : null,
      describeOutcome(outcome),
    );
    const step = this.rollout(request.rolloutId)?.steps.find((s) => s.requestId === request.id);
    if (step) step.outcome = outcome;
    if (outcome.kind === 'never-ran') {
      this.state.launches = this.state.launches.filter(({ id }) => id !== request.id);
    }
    if (outcome.kind === 'failed') {
      this.state.halt = { node: request.node };
      this.audit('halted', request, null, 'Restarts in this cluster are halted until resumed.');
    }
  }

  /** Makes a message follow the request or rollout from now on. */
  attach(item: Approvable, place: Place): void {
    const keyOf = ({ channel, ts, userId }: Place): string => `${channel} ${ts ?? userId}`;
    const others = item.places.filter((other) => keyOf(other) !== keyOf(place));
    item.places = [...others, place].slice(-MAX_PLACES);
  }
}

/** One cluster's ledger in the store. */
export class LedgerBook {
  readonly #records: Records<LedgerState>;
  readonly #cluster: string;
  readonly #policy: Policy;
  readonly #clock: Clock;

  constructor(store: Store, cluster: string, policy: Policy, clock: Clock) {
    this.#records = new Records(store, 'restarts');
    this.#cluster = cluster;
    this.#policy = policy;
    this.#clock = clock;
  }

  async read(): Promise<Ledger> {
    return this.#open(await this.#records.get(this.#cluster));
  }

  /** Saves what `edit` does to the ledger, atomically. It runs again if someone else wrote first. */
  change<R>(edit: (ledger: Ledger) => R): Promise<R> {
    return this.#records.update(this.#cluster, (state) => {
      const ledger = this.#open(state);
      return { result: edit(ledger), value: ledger.state };
    });
  }

  #open(state: LedgerState | null): Ledger {
    const empty: LedgerState = {
      cluster: this.#cluster,
      pause: null,
      halt: null,
      requests: [],
      rollouts: [],
      launches: [],
      launchCount: 0,
      outbox: [],
      sequence: 0,
    };
    return new Ledger(state ?? empty, this.#policy, this.#clock.nowMs());
  }
}
