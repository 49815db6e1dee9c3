import { badSetting } from '../../core/node/problem.ts';
import type { BotSettings, ClusterConfig, Config, DigestConfig, OutboundProxy } from './types.ts';
import { type ConfigFile, readConfigFile } from './config-file.ts';
import { type Env, readSettings } from './read-settings.ts';
import { BOT_SETTINGS, CLUSTER_SETTINGS } from './settings.ts';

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
  config.clusters.forEach(validateCluster);
  return config;
}

/** What only `serve` needs. */
export function requireSlackTokens(config: Config): void {
  if (config.SLACK_BOT_TOKEN === null) {
    throw badSetting('SLACK_BOT_TOKEN is not set.', BOT_SETTINGS.SLACK_BOT_TOKEN.help);
  }
  if (config.SLACK_APP_TOKEN === null && config.SLACK_SIGNING_SECRET === null) {
    throw badSetting(
      'Neither SLACK_APP_TOKEN nor SLACK_SIGNING_SECRET is set.',
      `SLACK_APP_TOKEN is the usual choice. ${BOT_SETTINGS.SLACK_APP_TOKEN.help}`,
    );
  }
}

/** The values that must never reach a log. */
export function secretsOf(config: Config): string[] {
  const urls = [
    config.REDIS_URL,
    ...config.clusters.flatMap((cluster) => [cluster.PROMETHEUS_URL, cluster.ALERTMANAGER_URL]),
  ];
  return [
    config.SLACK_BOT_TOKEN,
    config.SLACK_APP_TOKEN,
    config.SLACK_SIGNING_SECRET,
    config.REDIS_PASSWORD,
    config.WEBHOOK_TOKEN,
    config.API_TOKEN,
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

function validateCluster(cluster: ClusterConfig): void {
  const { name, context, KUBELET_ACCESS, PROMETHEUS_URL } = cluster;
  const where = name ? ` for cluster ${name}` : '';
  if (cluster.RESTART_BLOCKING_ALERTS.length > 0 && cluster.ALERTMANAGER_URL === null) {
    throw badSetting(
      `RESTART_BLOCKING_ALERTS is set${where}, and ALERTMANAGER_URL is not.`,
      'Set ALERTMANAGER_URL to the Alertmanager that gets those alerts.',
    );
  }
  if (name !== null && !(/^[\w][\w.@:-]{0,99}$/.test(name) && context)) {
    throw badSetting(
      `${JSON.stringify(name)} cannot be typed in Slack as a cluster's name, or has no context.`,
      'In CLUSTERS, write `alias=context`, with an alias made of letters, digits and dashes.',
    );
  }
  if (KUBELET_ACCESS === 'direct' && cluster.KUBELET_TOKEN_FILE === null) {
    throw badSetting(
      `KUBELET_ACCESS is direct${where}, and KUBELET_TOKEN_FILE is not set.`,
      "Set it to the token of a service account that may only get `nodes/metrics`, `nodes/stats` and `nodes/configz`. No kubelet is sent the kubeconfig's token.",
    );
  }
  if (KUBELET_ACCESS === 'none' && PROMETHEUS_URL === null) {
    throw badSetting(
      `KUBELET_ACCESS is none${where}, and PROMETHEUS_URL is not set.`,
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
