import type { BOT_SETTINGS, CLUSTER_SETTINGS, Values } from './settings.ts';

/**
 * The settings, parsed. They keep their variables' names, so that one search finds the manual, the
 * errors and the code. `config/settings.ts` says what each means. Durations are in milliseconds.
 */
export interface Config extends BotSettings {
  readonly clusters: readonly ClusterConfig[];
  /** The clusters that a channel may see. Once any channel is bound, unlisted ones see none. */
  readonly channels: ReadonlyMap<string, readonly string[]>;
  readonly digests: readonly DigestConfig[];
  /** For Slack. Clusters have `proxy-url` in the kubeconfig. */
  readonly outboundProxy: OutboundProxy | null;
}

export type BotSettings = Values<typeof BOT_SETTINGS>;

export interface ClusterConfig extends ClusterSettings {
  /** Null to name it after its context. */
  readonly name: string | null;
  /** Null for the current one. */
  readonly context: string | null;
}

export type ClusterSettings = Values<typeof CLUSTER_SETTINGS>;

export type RestartPolicy = Pick<
  ClusterSettings,
  keyof ClusterSettings & `${'RESTART' | 'ROLLOUT'}_${string}`
>;

export interface OutboundProxy {
  readonly httpProxy: string;
  readonly httpsProxy: string;
  readonly noProxy: string;
}

export interface DigestConfig {
  readonly channel: string;
  readonly schedule: string;
  readonly timezone: string;
  readonly cluster?: string;
  readonly selector?: string;
  readonly changesOnly: boolean;
}
