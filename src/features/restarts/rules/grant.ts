import type { Restartable } from '../../../core/node/node-process.ts';
import type { PlanTotals } from '../../../core/node/outlook.ts';
import type { LeftOut } from './restart-offer.ts';
import type { Approvable } from './restart-request.ts';

/** What a standing approval is for. */
export interface GrantScope {
  readonly cause: string;
  /** The cause, as a phrase. */
  readonly title: string;
  readonly component: Restartable;
  readonly selector: string | null;
  readonly untilMs: number;
  /** How many nodes have the cause. */
  nodes: number;
  /** How many had no forecast when it was asked for. */
  readonly unforeseen: number;
  readonly plan: PlanTotals;
}

/** A standing approval: named people's leave to restart whatever has one cause, whenever it is due. */
export interface Grant extends Approvable, GrantScope {
  readonly requestedBy: string;
  state: GrantState;
  restarts: number;
  freedBytes: number;
  /** The last few restarts, oldest first. */
  latest: { readonly node: string; readonly atMs: number; readonly figures: string }[];
  /** What its thread has yet to be told, oldest first. */
  notices: GrantNotice[];
  isExpiryTold: boolean;
  /** Since when the clock has shown a time outside its term. A clock that has jumped may come back. */
  outOfTermSinceMs?: number;
  /** The last time that it asked for a person, the first nodes of then, and which could not wait. */
  asked: {
    readonly atMs: number;
    readonly nodes: readonly string[];
    readonly urgent: readonly string[];
  } | null;
  shownAtMs?: number;
}

export type GrantState =
  | { readonly kind: 'pending' | 'active' }
  | { readonly kind: 'suspended'; readonly reason: string }
  | {
      readonly kind: 'done';
      readonly reason: string;
      readonly by: string | null;
      readonly atMs: number;
    };

export type GrantNotice = { readonly id: number } & (
  | { readonly kind: 'expiring' }
  /** It has stopped before its date, and not because a person or a fix ended it. */
  | { readonly kind: 'stopped'; readonly reason: string }
  /** `nodes` are the first few of `count` that are due, and that it may not or cannot restart. */
  | { readonly kind: 'stuck'; readonly nodes: readonly LeftOut[]; readonly count: number }
);

export interface GrantReport {
  readonly cluster: string;
  readonly grant: Grant;
}
