import type { Cluster } from '../cluster/cluster.ts';
import type { Log } from '../log.ts';
import type { Message } from './views/blocks.ts';

/** A message that the bot can rewrite, reply under and share files under. */
export interface Posted {
  readonly channel: string;
  readonly ts: string;
}

export interface Upload {
  readonly name: string;
  readonly title: string;
  readonly altText: string | null;
  readonly bytes: Uint8Array;
}

/** One person's command or click, and the ways to answer it. */
export interface Conversation {
  readonly userId: string;
  readonly channelId: string;
  /** The clusters that this channel may see. */
  readonly clusters: readonly Cluster[];
  /** Carries this request's id. */
  readonly log: Log;
  /** Answers for all to see. Null where the bot is no member, and the response URL had to do. */
  say(message: Message): Promise<Posted | null>;
  /** Answers the person alone. */
  whisper(message: Message): Promise<void>;
  /** Tells the person if the work is slow. `doing` is like "Reading the kubelet". */
  withProgress<T>(doing: string, work: Promise<T>): Promise<T>;
  /** Throws the problem `not-approver`, unless the person approves restarts on all of these. */
  requireApprover(clusters: readonly Cluster[]): Promise<void>;
}
