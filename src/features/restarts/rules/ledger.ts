import { componentOf, type NodeProcess } from '../../../core/node/node-process.ts';
import type { Problem } from '../../../core/node/problem.ts';
import type { Blockers } from '../../../platform/alertmanager/blockers.ts';
import type { RestartPolicy } from '../../../platform/config/types.ts';
import type { AuditEntry, AuditEvent } from '../../../platform/store/audit-entry.ts';
import type { Grant } from './grant.ts';
import { describeOutcome } from './restart-outcome.ts';
import {
  type Approvable,
  type MessageRef,
  type Outcome,
  progressOf,
  type RequestState,
  type RestartRequest,
  type Rollout,
} from './restart-request.ts';
import { nextOpeningMs } from './windows.ts';

/** All of a cluster's restart state. It changes as one record, so no gate can race another. */
export interface LedgerState {
  readonly cluster: string;
  pause: { readonly by: string; readonly atMs: number } | null;
  /** `node` is the one whose restart was not proven. Without one, the ledger itself is in doubt. */
  halt: { readonly node: string } | { readonly node: null; readonly loss: Loss } | null;
  /** Set while Alertmanager holds restarts. */
  hold?: { readonly blockers: Blockers; readonly sinceMs: number };
  /** Set until people have been told of the halt's `loss`. */
  isLossUntold?: boolean;
  requests: RestartRequest[];
  rollouts: Rollout[];
  grants: Grant[];
  /** Recent launches, for cooldowns and daily caps. */
  launches: { readonly id: string; readonly node: string; readonly atMs: number }[];
  launchCount: number;
  /** Audit entries are saved with the change that they tell of, and moved to the trail later. */
  outbox: AuditEntry[];
  sequence: number;
  /** Tells this bot's pods and witness from those of another bot in the same cluster. */
  installation?: string;
  witness?: WitnessNote;
  /** Set while the cluster does not let the bot keep a witness. */
  unwitnessedSinceMs?: number;
}

/** Why the ledger cannot be trusted. */
export type Loss =
  /** The store was damaged, emptied or rolled back. */
  | { readonly kind: 'store' }
  /** The cluster's witness is that of a ledger under another name. */
  | { readonly kind: 'renamed'; readonly from: string }
  /** The cluster does not have the witness that this ledger kept. */
  | { readonly kind: 'cluster' };

/** What the ledger knows of its witness in the cluster. */
export interface WitnessNote {
  /** The cluster gave the Lease this, so it tells the cluster from any other. Null before it exists. */
  readonly uid: string | null;
  /** The random mark that the Lease had when it was last read. */
  readonly seenMark: string | null;
  /** The mark that it is to have, and the `sequence` that this stands for. */
  readonly mark: string;
  readonly sequence: number;
}

/** The request, the node or both that an audit entry concerns. */
export interface About extends Partial<Pick<RestartRequest, 'component' | 'grant' | 'approvals'>> {
  readonly id?: string;
  readonly node?: string;
}

export function emptyLedger(cluster: string): LedgerState {
  return {
    cluster,
    pause: null,
    halt: null,
    requests: [],
    rollouts: [],
    grants: [],
    launches: [],
    launchCount: 0,
    outbox: [],
    sequence: 0,
  };
}

/** A private copy of the state at one moment, with the changes that every part needs. */
export class Ledger {
  readonly state: LedgerState;
  readonly policy: RestartPolicy;
  readonly nowMs: number;
  #opensAtMs: number | undefined;

  constructor(state: LedgerState, policy: RestartPolicy, nowMs: number) {
    this.state = state;
    this.policy = policy;
    this.nowMs = nowMs;
  }

  /** Now, or when the next maintenance window opens. */
  get opensAtMs(): number {
    const { RESTART_WINDOWS, RESTART_TIMEZONE } = this.policy;
    return (this.#opensAtMs ??= nextOpeningMs(RESTART_WINDOWS, RESTART_TIMEZONE, this.nowMs));
  }

  request(id: string | null): RestartRequest | undefined {
    return this.state.requests.find((request) => request.id === id);
  }

  rollout(id: string | null): Rollout | undefined {
    return this.state.rollouts.find((rollout) => rollout.id === id);
  }

  grant(id: string): Grant | undefined {
    return this.state.grants.find((grant) => grant.id === id);
  }

  /** What a button's id stands for. */
  find(id: string): RestartRequest | Rollout | undefined {
    return this.request(id) ?? this.rollout(id);
  }

  /** A node has at most one for its kubelet, and one for its runtime. */
  openRequest(of: Pick<NodeProcess, 'node' | 'component'>): RestartRequest | undefined {
    return this.state.requests.find(
      (r) => r.node === of.node && componentOf(r) === componentOf(of) && r.state.kind !== 'done',
    );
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
      ...(about.component === 'runtime' && { component: about.component }),
      ...(about.grant && {
        grant: { id: about.grant.id, approvers: (about.approvals ?? []).map((each) => each.by) },
      }),
    });
  }

  deny(about: About, by: string | null, { cause }: Problem): void {
    this.audit('denied', about, by, `Was told: ${cause}`);
  }

  move(request: RestartRequest, state: RequestState): void {
    const isNews = JSON.stringify(progressOf(state)) !== JSON.stringify(progressOf(request.state));
    request.state = state;
    if (!isNews) return;
    request.revision++;
    const rollout = this.rollout(request.rolloutId);
    if (rollout) rollout.revision++;
  }

  finish(request: RestartRequest, outcome: Outcome): void {
    this.move(request, { kind: 'done', outcome, atMs: this.nowMs, podRemoved: !request.launch });
    request.launch &&= { ...request.launch, readyPods: [] };
    this.audit(
      outcome.kind,
      request,
      'by' in outcome ? outcome.by : null,
      describeOutcome(outcome, request),
    );
    const step = this.rollout(request.rolloutId)?.steps.find((s) => s.requestId === request.id);
    if (step) step.outcome = outcome;
    if (outcome.kind === 'never-ran') {
      this.state.launches = this.state.launches.filter(({ id }) => id !== request.id);
    }
    if (outcome.kind === 'failed') {
      request.alarm = 'due';
      this.state.halt = { node: request.node };
      this.audit('halted', request, null, 'Restarts in this cluster are halted until resumed.');
    }
  }

  /** Makes a message follow the request or rollout from now on. */
  attach(item: Approvable, place: MessageRef): void {
    item.places = withMessage(item.places, place);
  }
}

const MAX_MESSAGES = 8;

/** Adds a message to those that follow something, in place of an earlier way to reach it. */
export function withMessage(messages: readonly MessageRef[], added: MessageRef): MessageRef[] {
  const idOf = ({ channel, ts, userId }: MessageRef): string => `${channel} ${ts ?? userId}`;
  return [...messages.filter((other) => idOf(other) !== idOf(added)), added].slice(-MAX_MESSAGES);
}
