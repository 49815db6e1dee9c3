import { type ConfigFile, readConfigFile } from './config/config-file.ts';
import { type Env, badSetting, readSettings } from './config/read-settings.ts';
import {
  BOT_SETTINGS,
  type BotSettings,
  CLUSTER_SETTINGS,
  type ClusterSettings,
} from './config/settings.ts';

/** Settings keep their variables' names, so that one search finds the manual, errors and code. */
export interface Config extends BotSettings {
  readonly clusters: readonly ClusterConfig[];
  /** The clusters that a channel may see. Once any channel is bound, unlisted ones see none. */
  readonly channels: ReadonlyMap<string, readonly string[]>;
  readonly digests: readonly DigestConfig[];
  /** For Slack. Clusters have `proxy-url` in the kubeconfig. */
  readonly outboundProxy: OutboundProxy | null;
}

export interface OutboundProxy {
  readonly httpProxy: string;
  readonly httpsProxy: string;
  readonly noProxy: string;
}

export interface ClusterConfig extends ClusterSettings {
  /** Null to name it after its context. */
  readonly name: string | null;
  /** Null for the current one. */
  readonly context: string | null;
}

export interface DigestConfig {
  readonly channel: string;
  readonly schedule: string;
  readonly timezone: string;
  readonly cluster?: string;
  readonly selector?: string;
  readonly changesOnly: boolean;
}

/** `only` narrows the clusters to one, by alias or context, as `--context` does. */
export function loadConfig(env: Env, only?: string): Config {
  const settings = readSettings(BOT_SETTINGS, env);
  const file = readConfigFile(settings.CONFIG_FILE);
  const config = {
    ...settings,
    clusters: clustersOf(settings, file, env, only),
    channels: new Map(Object.entries(file.channels)),
    digests: digestsOf(settings, file),
    outboundProxy: outboundProxyOf(env),
  };
  config.clusters.forEach(checkCluster);
  return config;
}

/** What only `serve` needs. */
export function requireSlackTokens(config: Config): { readonly botToken: string } {
  if (config.SLACK_BOT_TOKEN === null) {
    throw badSetting('SLACK_BOT_TOKEN is not set.', BOT_SETTINGS.SLACK_BOT_TOKEN.help);
  }
  if (config.SLACK_APP_TOKEN === null && config.SLACK_SIGNING_SECRET === null) {
    throw badSetting(
      'Neither SLACK_APP_TOKEN nor SLACK_SIGNING_SECRET is set.',
      `SLACK_APP_TOKEN is the usual choice. ${BOT_SETTINGS.SLACK_APP_TOKEN.help}`,
    );
  }
  return { botToken: config.SLACK_BOT_TOKEN };
}

/** The values that must never reach a log. */
export function secretsOf(config: Config): string[] {
  const urls = [config.REDIS_URL, ...config.clusters.map((cluster) => cluster.PROMETHEUS_URL)];
  return [
    config.SLACK_BOT_TOKEN,
    config.SLACK_APP_TOKEN,
    config.SLACK_SIGNING_SECRET,
    config.REDIS_PASSWORD,
    ...urls.map((url) => url && new URL(url).password),
    ...config.clusters.flatMap((cluster) => [
      cluster.PROMETHEUS_TOKEN,
      cluster.PROMETHEUS_PASSWORD,
    ]),
  ].filter((secret): secret is string => !!secret);
}

function clustersOf(
  settings: BotSettings,
  file: ConfigFile,
  env: Env,
  only?: string,
): ClusterConfig[] {
  const shared = readSettings(CLUSTER_SETTINGS, env);
  const contextByName = new Map<string, string>();
  for (const entry of settings.CLUSTERS ?? []) {
    const [name = entry, context = entry] = /^(.*?)\s*=\s*(.*)$/.exec(entry)?.slice(1) ?? [];
    if (contextByName.has(name)) {
      throw badSetting(`CLUSTERS names ${name} twice.`, 'Give each cluster a name of its own.');
    }
    contextByName.set(name, context);
  }
  for (const [name, { context }] of Object.entries(file.clusters)) {
    contextByName.set(name, context || (contextByName.get(name) ?? name));
  }
  const chosen = [...contextByName].filter((names) => only === undefined || names.includes(only));
  if (chosen.length === 0) return [{ ...shared, name: null, context: only ?? null }];
  return chosen.map(([name, context]) => ({
    ...readSettings(CLUSTER_SETTINGS, { ...env, ...file.clusters[name] }, ` of cluster ${name}`),
    name,
    context,
  }));
}

function checkCluster({ name, context, KUBELET_ACCESS, PROMETHEUS_URL }: ClusterConfig): void {
  if (name !== null && !(/^[\w][\w.@:-]{0,99}$/.test(name) && context)) {
    throw badSetting(
      `${JSON.stringify(name)} cannot be typed in Slack as a cluster's name, or has no context.`,
      'In CLUSTERS, write `alias=context`, with an alias made of letters, digits and dashes.',
    );
  }
  if (KUBELET_ACCESS === 'none' && PROMETHEUS_URL === null) {
    throw badSetting(
      `KUBELET_ACCESS is none${name ? ` for cluster ${name}` : ''}, and PROMETHEUS_URL is not set.`,
      'Set PROMETHEUS_URL to the server that scrapes the kubelets, or allow the proxy.',
    );
  }
}

function outboundProxyOf(env: Env): OutboundProxy | null {
  const read = (name: string): string => (env[name.toLowerCase()] || env[name] || '').trim();
  const [httpProxy = '', httpsProxy = ''] = ['HTTP_PROXY', 'HTTPS_PROXY'].map((name) => {
    const url = read(name).replace(/^(?!\w+:\/\/)(?=.)/, 'http://');
    if (url === '' || URL.canParse(url)) return url;
    throw badSetting(`${name} is not a URL.`, 'Write it as `http://host:port`.');
  });
  return httpProxy || httpsProxy ? { httpProxy, httpsProxy, noProxy: read('NO_PROXY') } : null;
}

function digestsOf(settings: BotSettings, file: ConfigFile): DigestConfig[] {
  const { DIGEST_CHANNEL: channel, DIGEST_SCHEDULE: schedule, DIGEST_TIMEZONE: zone } = settings;
  return [
    ...(channel === null ? [] : [{ channel, schedule, timezone: zone, changesOnly: false }]),
    ...file.digests.map((digest) => ({ ...digest, timezone: digest.timezone ?? zone })),
  ];
}
