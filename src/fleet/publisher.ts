import type { Alert } from './alert-rules.ts';
import type { Digest } from './digest.ts';

/**
 * Where alerts and digests go. Each method does the slow work of composing and returns the one call
 * that posts, so that little can go wrong between claiming a message and recording it.
 */
export interface Publisher {
  /** The post resolves to the alert's thread: its own, if `thread` is null. */
  prepareAlert(alert: Alert, to: AlertDestination): Promise<() => Promise<string>>;
  prepareDigest(digest: Digest, to: Destination): Promise<() => Promise<FollowUp>>;
}

export interface Destination {
  readonly channel: string;
  /** An earlier attempt may have got through. */
  readonly mayRepeat: boolean;
}

export interface AlertDestination extends Destination {
  readonly thread: string | null;
}

/** Attachments, which wait until the message is recorded. It never fails. */
export type FollowUp = () => Promise<void>;
