import * as z from 'zod';
import { groupBy } from '../../../core/node/group-by.ts';
import { SHORTFALLS } from '../../../core/node/outlook.ts';
import type { Problem } from '../../../core/node/problem.ts';
import { truncate } from '../../../core/node/units.ts';
import { NumberOrNull, TextOrNull } from '../../../platform/store/common-schemas.ts';
import { HazardsSchema } from './hazards.ts';
import {
  ConsentSchema,
  EmergencySchema,
  OutcomeSchema,
  ShownDiagnosisSchema,
  ShownProcessSchema,
  WaitSchema,
} from './restart.ts';

// People's consent to restart one node, a list of nodes, or whatever has one cause. An approval
// restarts nothing itself: while it is active, it makes `Restart`s.

/** The most nodes that are typed by name, or given a pre-flight before the approval. */
export const MAX_ROLLOUT_NODES = 50;
/** So many outcomes are kept for an approval's message. */
export const LATEST_KEPT = 10;

const Component = z.enum(['kubelet', 'runtime']);

const StateSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('pending'), expiresAtMs: z.number() }),
  z.object({ kind: z.literal('active') }),
  z.object({
    // A rollout is `stopping` until the restarts under way are over. Only a standing approval is
    // ever `suspended`, which keeps it in the list until a person renews or ends it.
    kind: z.enum(['stopping', 'suspended', 'declined', 'ended']),
    /** Null if it has done all that it was for. */
    reason: TextOrNull,
    by: TextOrNull,
    atMs: z.number(),
  }),
]);

/** What has become of an approval's nodes. */
const TallySchema = z.object({
  /** How many it is for. A cause's number changes as the leak spreads. */
  nodes: z.number(),
  /** Restarted or not. */
  over: z.number(),
  restarted: z.number(),
  freedBytes: z.number(),
  /** The first of those that were not restarted. */
  passedOver: z.array(z.string()),
  /** Oldest first, in the words of the audit trail. */
  latest: z.array(
    z.object({
      node: z.string(),
      atMs: z.number(),
      kind: z.string(),
      didHarm: z.boolean(),
      text: z.string(),
    }),
  ),
});
export type Tally = z.infer<typeof TallySchema>;

export function emptyTally(nodes: number): Tally {
  return { nodes, over: 0, restarted: 0, freedBytes: 0, passedOver: [], latest: [] };
}

/** Nodes that an approval does not cover, by reason. `nodes` are the first of `count`. */
const ExclusionsSchema = z.array(
  z.object({ reason: z.string(), nodes: z.array(z.string()), count: z.number() }),
);
export type Exclusions = z.infer<typeof ExclusionsSchema>;

const Base = z.object({
  id: z.string(),
  requestedBy: TextOrNull,
  consents: z.array(ConsentSchema),
  state: StateSchema,
  tally: TallySchema,
  /** What it would have had to wait for, when it was last offered. */
  wait: WaitSchema.nullable(),
  /** Its latest message, beside which its notices go. */
  place: z.object({ channel: z.string(), ts: TextOrNull }).nullable(),
});

export const NodeApprovalSchema = Base.extend({
  scope: z.literal('node'),
  ...ShownProcessSchema.shape,
  emergency: EmergencySchema,
  /** Set if it ended before it had made its restart. */
  outcome: OutcomeSchema.nullable(),
});
export type NodeApproval = z.infer<typeof NodeApprovalSchema>;

const RolloutSchema = Base.extend({
  scope: z.literal('list'),
  component: Component,
  /** The first of its nodes, as the offer named them. */
  order: z.array(z.string()),
  leftOut: ExclusionsSchema,
  /** One for each cause among its nodes. */
  diagnoses: z.array(ShownDiagnosisSchema),
  /** The nodes whose turn is next. */
  waiting: z.array(ShownProcessSchema),
  /** The nodes after the first 50. Their list is a record of its own, to keep the ledger small. */
  backlog: z
    .object({
      cause: z.string(),
      /** Those that the offer showed for every node. A node with any other is passed over. */
      warnings: HazardsSchema.shape.warnings,
      size: z.number(),
      /** How many of the list have moved to `waiting`. */
      taken: z.number(),
    })
    .nullable(),
});
export type Rollout = z.infer<typeof RolloutSchema>;

const Shortfall = z.enum(SHORTFALLS);

export const StandingSchema = Base.extend({
  scope: z.literal('cause'),
  cause: z.string(),
  /** The cause, as a phrase. */
  title: z.string(),
  component: Component,
  selector: TextOrNull,
  untilMs: z.number(),
  /** The nodes that had a hazard when it was asked for. */
  leftOut: ExclusionsSchema,
  /** How many had no forecast then. */
  unforeseen: z.number(),
  /** The plan that it was asked for with. `entries` are the first of `length`. */
  plan: z.object({
    nodes: z.number(),
    restarts: z.number(),
    firstDueAtMs: NumberOrNull,
    shortfalls: z.array(z.object({ kind: Shortfall, nodes: z.number() })).readonly(),
    length: z.number(),
    entries: z.array(
      z.object({
        node: z.string(),
        cause: z.string(),
        evictionAtMs: z.number(),
        firstDueAtMs: NumberOrNull,
        restarts: z.number(),
        shortfall: Shortfall.nullable(),
      }),
    ),
  }),
  isExpiryTold: z.boolean(),
  /** Since when the clock has shown a time outside its term. A clock that has jumped may come back. */
  outOfTermSinceMs: z.number().optional(),
  /** The last time that it asked for a person, the first nodes of then, and which could not wait. */
  asked: z
    .object({ atMs: z.number(), nodes: z.array(z.string()), urgent: z.array(z.string()) })
    .nullable(),
});
export type StandingApproval = z.infer<typeof StandingSchema>;

export const ApprovalSchema = z.discriminatedUnion('scope', [
  NodeApprovalSchema,
  RolloutSchema,
  StandingSchema,
]);
export type Approval = z.infer<typeof ApprovalSchema>;
/** What approvals of every scope have. */
export type Unscoped = z.infer<typeof Base>;

export function isOver({ state }: Approval): boolean {
  return state.kind === 'ended' || state.kind === 'declined';
}

/** Whether it waits for its first consent. */
export function isUnapproved({ state, consents }: Approval): boolean {
  return state.kind === 'pending' && consents.length === 0;
}

export interface LeftOut {
  readonly node: string;
  readonly problem: Problem;
}

const MAX_REASONS = 4;
const MAX_NAMES = 25;

/** As much of a list as a message can show. */
export function exclusionsOf(leftOut: readonly LeftOut[]): Exclusions {
  const groups: [string, LeftOut[]][] = [...groupBy(leftOut, ({ problem }) => problem.cause)];
  const rest = groups.splice(MAX_REASONS).flatMap(([, members]) => members);
  if (rest.length > 0) groups.push(['Other reasons. Check a node to see its own.', rest]);
  return groups.map(([reason, members]) => ({
    reason: truncate(reason, 200),
    nodes: members.slice(0, MAX_NAMES).map(({ node }) => node),
    count: members.length,
  }));
}
