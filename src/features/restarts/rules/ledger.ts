import * as z from 'zod';
import { componentOf } from '../../../core/node/node-process.ts';
import type { Problem } from '../../../core/node/problem.ts';
import type { RestartPolicy } from '../../../platform/config/types.ts';
import { type AuditEvent, StoredEntry } from '../../../platform/store/audit-entry.ts';
import { NumberOrNull, StoredProblem, TextOrNull } from '../../../platform/store/common-schemas.ts';
import {
  type Approval,
  ApprovalSchema,
  type NodeApproval,
  type StandingApproval,
} from './approval.ts';
import type { RestartTarget } from './restart-command.ts';
import { BlockersSchema, type Restart, RestartSchema } from './restart.ts';
import { nextOpeningMs } from './windows.ts';

/** Why the ledger cannot be trusted. */
const LossSchema = z.discriminatedUnion('kind', [
  // `store`: it was damaged, emptied or rolled back. `cluster`: the cluster lacks this ledger's witness.
  z.object({ kind: z.enum(['store', 'cluster']) }),
  // The cluster's witness is that of a ledger under another name.
  z.object({ kind: z.literal('renamed'), from: z.string() }),
]);
export type Loss = z.infer<typeof LossSchema>;

/** What the ledger knows of its witness in the cluster. */
const WitnessNoteSchema = z.object({
  /** The cluster gave the Lease this, so it tells the cluster from any other. Null before it exists. */
  uid: TextOrNull,
  /** The random mark that the Lease had when it was last read. */
  seenMark: TextOrNull,
  /** The mark that it is to have, and the `sequence` that this stands for. */
  mark: z.string(),
  sequence: z.number(),
});
export type WitnessNote = z.infer<typeof WitnessNoteSchema>;

const OfApproval = z.object({ approvalId: z.string(), atMs: z.number() });

/** News that takes a message of its own, since an edit notifies nobody. */
export const NoticeSchema = z.discriminatedUnion('kind', [
  // The store replaces a damaged ledger, and has no clock. The reconciler then dates the notice.
  z.object({ kind: z.literal('loss'), atMs: NumberOrNull }),
  OfApproval.extend({
    kind: z.literal('failed'),
    ...RestartSchema.pick({ node: true, component: true, consents: true }).shape,
    reason: z.string(),
  }),
  // The rest are a standing approval's.
  OfApproval.extend({ kind: z.literal('expiring') }),
  // It has stopped before its date, and not because a person or a fix ended it.
  OfApproval.extend({ kind: z.literal('stopped'), reason: z.string() }),
  // `nodes` are the first few of `count` that are due, and that it may not or cannot restart.
  OfApproval.extend({
    kind: z.literal('stuck'),
    nodes: z.array(z.object({ node: z.string(), problem: StoredProblem })),
    count: z.number(),
  }),
]);
export type Notice = z.infer<typeof NoticeSchema>;

/** All of a cluster's restart state. It changes as one record, so no gate can race another. */
export const LedgerSchema = z.object({
  cluster: z.string(),
  pause: z.object({ by: z.string(), atMs: z.number() }).nullable(),
  /** `node` is the one whose restart was not proven. Without one, the ledger itself is in doubt. */
  halt: z
    .union([z.object({ node: z.string() }), z.object({ node: z.null(), loss: LossSchema })])
    .nullable(),
  /** Set while Alertmanager holds restarts. */
  hold: z.object({ blockers: BlockersSchema, sinceMs: z.number() }).optional(),
  approvals: z.array(ApprovalSchema),
  restarts: z.array(RestartSchema),
  /** Recent launches, for cooldowns and daily caps. */
  launches: z.array(z.object({ id: z.string(), node: z.string(), atMs: z.number() })),
  launchCount: z.number(),
  /** Audit entries and notices are saved with the change that they tell of, and passed on later. */
  outbox: z.array(StoredEntry),
  notices: z.array(NoticeSchema),
  sequence: z.number(),
  /** Tells this bot's pods and witness from those of another bot in the same cluster. */
  installation: z.string().optional(),
  witness: WitnessNoteSchema.optional(),
  /** Set while the cluster does not let the bot keep a witness. */
  unwitnessedSinceMs: z.number().optional(),
});
export type LedgerState = z.infer<typeof LedgerSchema>;

/** The restart, the approval or the node that an audit entry concerns. */
export type About = Partial<
  Pick<Restart, 'id' | 'node' | 'component' | 'scope' | 'approvalId' | 'consents'>
>;

type Scoped<S> = Extract<Approval, { scope: S }>;

export function emptyLedger(cluster: string): LedgerState {
  return {
    cluster,
    pause: null,
    halt: null,
    approvals: [],
    restarts: [],
    launches: [],
    launchCount: 0,
    outbox: [],
    notices: [],
    sequence: 0,
  };
}

/** A private copy of the state at one moment, with the ways to look things up in it. */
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
    return (this.#opensAtMs ??= nextOpeningMs(this.policy, this.nowMs));
  }

  /** How many people it takes to approve. */
  get quorum(): number {
    return this.policy.RESTART_SECOND_APPROVER ? 2 : 1;
  }

  get standingApprovals(): StandingApproval[] {
    return this.approvalsFor('cause');
  }

  approvalsFor<S extends Approval['scope']>(scope: S): Scoped<S>[] {
    return this.state.approvals.filter((each): each is Scoped<S> => each.scope === scope);
  }

  approval(id: string): Approval | undefined {
    return this.state.approvals.find((approval) => approval.id === id);
  }

  restart(id: string): Restart | undefined {
    return this.state.restarts.find((restart) => restart.id === id);
  }

  /** A node's kubelet has at most one open restart or pending approval, and so has its runtime. */
  openRestart(of: RestartTarget): Restart | undefined {
    return this.state.restarts.find((each) => isFor(each, of) && each.state.kind !== 'done');
  }

  pendingApproval(of: RestartTarget): NodeApproval | undefined {
    return this.approvalsFor('node').find(
      (each) => isFor(each, of) && each.state.kind === 'pending',
    );
  }

  /** An approval's restarts that are not over. */
  underWay({ id }: Approval): Restart[] {
    return this.state.restarts.filter((r) => r.approvalId === id && r.state.kind !== 'done');
  }

  audit(event: AuditEvent, about: About, by: string | null, text: string): void {
    const { scope, approvalId, consents = [] } = about;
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
      // `grant` is the audit trail's public name for a standing approval.
      ...(scope === 'cause' &&
        approvalId && { grant: { id: approvalId, approvers: consents.map((each) => each.by) } }),
    });
  }

  deny(about: About, by: string | null, { cause }: Problem): void {
    this.audit('denied', about, by, `Was told: ${cause}`);
  }
}

function isFor(a: RestartTarget, b: RestartTarget): boolean {
  return a.node === b.node && componentOf(a) === componentOf(b);
}
