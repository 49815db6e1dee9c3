import type { MaintenanceWindow } from '../../core/time/calendar.ts';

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

export interface BotSettings {
  readonly SLACK_BOT_TOKEN: string | null;
  readonly SLACK_APP_TOKEN: string | null;
  readonly SLACK_SIGNING_SECRET: string | null;
  readonly SLACK_API_URL: string;
  readonly SLACK_COMMAND: string;
  readonly SHARE_PROFILES: boolean;
  readonly HOST: string;
  readonly PORT: number;
  readonly WEBHOOK_TOKEN: string | null;
  readonly API_TOKEN: string | null;
  readonly LOG_LEVEL: string;
  readonly KUBECONFIG: string | null;
  readonly CLUSTERS: readonly string[] | null;
  readonly CONFIG_FILE: string | null;
  readonly KNOWN_LEAKS_FILE: string | null;
  readonly REDIS_URL: string | null;
  readonly REDIS_PASSWORD: string | null;
  readonly REDIS_CA_FILE: string | null;
  readonly DATA_DIR: string;
  readonly SWEEP_INTERVAL: number;
  readonly SWEEP_MAX_PROFILES: number;
  readonly DIGEST_CHANNEL: string | null;
  readonly DIGEST_SCHEDULE: string;
  readonly DIGEST_TIMEZONE: string;
}

export interface ClusterConfig extends ClusterSettings {
  /** Null to name it after its context. */
  readonly name: string | null;
  /** Null for the current one. */
  readonly context: string | null;
}

export interface ClusterSettings extends RestartPolicy {
  readonly KUBELET_ACCESS: 'proxy' | 'direct' | 'none';
  readonly KUBELET_TOKEN_FILE: string | null;
  readonly KUBELET_CA_FILE: string | null;
  readonly KUBELET_INSECURE_TLS: boolean;
  readonly KUBELET_TIMEOUT: number;
  readonly SWEEP_CONCURRENCY: number;
  readonly WATCH: readonly ('kubelet' | 'runtime' | 'system-pods' | 'unaccounted')[];
  readonly ALERT_CHANNEL: string | null;
  readonly ALERT_MENTION: readonly string[];
  readonly ALERT_CLUSTER_NAMES: readonly string[];
  readonly ALERT_MIN_SEVERITY: 'low' | 'high' | 'critical';
  readonly ALERTMANAGER_URL: string | null;
  readonly PROMETHEUS_URL: string | null;
  readonly PROMETHEUS_SELECTOR: string;
  readonly PROMETHEUS_NODE_LABEL: string;
  readonly PROMETHEUS_CLUSTER_LABEL: string | null;
  readonly PROMETHEUS_TOKEN: string | null;
  readonly PROMETHEUS_TOKEN_FILE: string | null;
  readonly PROMETHEUS_USERNAME: string | null;
  readonly PROMETHEUS_PASSWORD: string | null;
  readonly PROMETHEUS_TENANT: string | null;
  readonly PROMETHEUS_CA_FILE: string | null;
  readonly PROMETHEUS_STALE_AFTER: number;
}

export interface RestartPolicy {
  readonly RESTART_APPROVERS: readonly string[];
  readonly RESTART_SECOND_APPROVER: boolean;
  readonly RESTART_REQUEST_TTL: number;
  readonly RESTART_NAMESPACE: string;
  readonly RESTART_IMAGE: string;
  readonly RESTART_UNIT: string | null;
  readonly RESTART_PRIORITY_CLASS: string | null;
  readonly RESTART_RUNTIME: boolean;
  readonly RESTART_STANDING_MAX: number;
  readonly RESTART_BLOCKING_ALERTS: readonly string[];
  readonly RESTART_CONCURRENCY: number;
  readonly ROLLOUT_CONCURRENCY: { readonly nodes: number } | { readonly share: number };
  readonly RESTART_COOLDOWN: number;
  readonly RESTART_DAILY_CAP: number;
  readonly RESTART_WINDOWS: readonly MaintenanceWindow[];
  readonly RESTART_TIMEZONE: string;
  /** A share, from 0 to 1. */
  readonly RESTART_MIN_READY: number;
  readonly RESTART_ALLOW: readonly ('control-plane' | 'cordoned' | 'not-ready' | 'terminating')[];
  readonly RESTART_TIMEOUT: number;
  readonly RESTART_CLOCK_SKEW: number;
  readonly RESTART_SETTLE: number;
}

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

/** Said wherever a Slack token is missing, malformed or refused. */
export const WHERE_TOKENS_ARE = {
  SLACK_BOT_TOKEN: "Copy the Bot User OAuth Token from the app's OAuth & Permissions page.",
  SLACK_APP_TOKEN:
    "Under the app's Basic Information, generate an App-Level Token with the scope `connections:write`.",
} as const;
