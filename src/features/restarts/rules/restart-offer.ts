import type { Problem } from '../../../core/node/problem.ts';
import type { Approval, RestartRequest, Rollout, Wait } from './restart-request.ts';

/** Whether a node can be restarted from here, and on what terms. */
export type Offer =
  | { readonly kind: 'refused'; readonly problem: Problem }
  /** The catalogue says that a restart does not cure this leak. */
  | { readonly kind: 'useless'; readonly cure: string | null }
  /** `wait` is what an approval now would have to wait for. */
  | { readonly kind: 'open'; readonly request: RestartRequest; readonly wait: Wait | null };

/**
 * What an alert or a digest offers for one cause. Several nodes get no pre-flight until someone asks
 * for it, by the button that carries `key`.
 */
export type CauseOffer =
  | Offer
  | { readonly kind: 'review'; readonly key: string; readonly nodes: number }
  /** A standing approval sees to all of them, so nobody need be notified. */
  | { readonly kind: 'covered'; readonly approvals: readonly Approval[]; readonly untilMs: number };

export interface RolloutOffer {
  /** Null if every node was left out. */
  readonly rollout: Rollout | null;
  /** All of its nodes, in the order of their turns. */
  readonly order: readonly string[];
  readonly pace: Pace;
  readonly wait: Wait | null;
  readonly leftOut: readonly LeftOut[];
}

export interface LeftOut {
  readonly node: string;
  readonly problem: Problem;
}

/** An estimate for a number of restarts. */
export interface Pace {
  /** How many run at once, after the first has succeeded. */
  readonly width: number;
  readonly workMs: number;
  /** Null unless the maintenance windows make it later than `workMs` from now. */
  readonly endsAtMs: number | null;
}

/**
 * What a restart button showed when nobody had asked for a restart. It binds nobody and is not in
 * the ledger: the first click on it makes `request` a real one.
 */
export interface Draft {
  readonly request: RestartRequest;
  /** The real request that the button stands for, once there is one. */
  readonly requestId: string | null;
}

/** A request or a rollout as it stands, with all that a message about it needs. */
export type RestartReport = { readonly cluster: string } & (
  | {
      readonly item: RestartRequest;
      readonly wait: Wait | null;
      readonly rollout: Rollout | null;
      readonly allowsStanding?: boolean;
    }
  /** `current` are the requests of the nodes whose turn it is, and `pace` is for all that remain. */
  | { readonly item: Rollout; readonly current: readonly RestartRequest[]; readonly pace: Pace }
);
