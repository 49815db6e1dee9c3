// What the demo's server and its page say to each other.

export interface Named {
  readonly id: string;
  readonly name: string;
}

export interface Scene {
  /** The context of a real cluster; null when the cluster is replayed. */
  readonly realCluster: string | null;
  readonly suggestions: readonly { readonly text: string; readonly note: string }[];
}

export interface PageState extends Scene {
  /** Null where the demo has no alert to fire. */
  readonly isAlertFiring: boolean | null;
  readonly users: readonly Named[];
  /** Who one can act as, each with the channels that they see. */
  readonly personas: readonly (Named & { readonly channels: readonly Named[] })[];
  readonly messages: readonly PageMessage[];
}

export interface PageMessage {
  readonly channel: string;
  readonly ts: string;
  readonly threadTs: string | null;
  readonly visibleTo: string | null;
  /** Who typed it; null for the bot's messages. */
  readonly typedBy: string | null;
  readonly revision: number;
  readonly text: string;
  readonly blocks: readonly object[];
  readonly files: readonly PageFile[];
}

export interface PageFile extends Named {
  readonly title: string;
  readonly altText: string | null;
  readonly size: string;
}

export interface DroppedFile {
  readonly name: string;
  readonly base64: string;
}

export type PageAction =
  /** Fires the demo's alert, or resolves it. */
  | { readonly kind: 'alert' }
  | {
      readonly kind: 'command';
      readonly user: string;
      readonly channel: string;
      /** A slash command, or else a message. */
      readonly line: string;
      readonly threadTs?: string | null;
      readonly files?: readonly DroppedFile[];
    }
  | {
      readonly kind: 'click' | 'select' | 'suggest';
      readonly user: string;
      readonly ts: string;
      readonly actionId: string;
      readonly value: string;
    };

export interface ActionResult {
  readonly error?: string;
  readonly options?: readonly { readonly text: string; readonly value: string }[];
}
