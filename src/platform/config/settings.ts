import { parseTimeZone } from '../../core/time/calendar.ts';
import { MAX_DEADLINE_MS } from '../../core/time/deadline.ts';
import {
  anyText,
  channelId,
  duration,
  flag,
  integer,
  listOf,
  matching,
  nodesOrShare,
  oneOf,
  type Parser,
  percentage,
  url,
} from './values.ts';
import { parseWindow } from './windows.ts';

export interface Setting<T = unknown> {
  readonly parse: Parser<T>;
  /** What it is and how to get a value. Errors, `.env.example` and the manual all show this. */
  readonly help: string;
  readonly default?: string;
  /** Its value is never repeated in an error. */
  readonly secret?: true;
}

type SettingTable = Readonly<Record<string, Setting>>;

/** A setting with no default is null when it is not set. */
export type Values<T extends SettingTable> = {
  readonly [Name in keyof T]:
    | ReturnType<T[Name]['parse']>
    | (T[Name] extends { default: string } ? never : null);
};

/** Said wherever a Slack token is missing, malformed or refused. */
export const WHERE_TOKENS_ARE = {
  SLACK_BOT_TOKEN: "Copy the Bot User OAuth Token from the app's OAuth & Permissions page.",
  SLACK_APP_TOKEN:
    "Under the app's Basic Information, generate an App-Level Token with the scope `connections:write`.",
} as const;

const dnsLabel = matching(/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/, 'a lower-case Kubernetes name');
const labelName = matching(/^[a-zA-Z_]\w*$/, 'a Prometheus label name');

const commandName = matching(
  /^\/[a-z0-9][a-z0-9_-]{0,30}$/,
  'up to 31 lower-case letters, digits and hyphens, such as /kubelet-check-staging',
);

const bearerToken = matching(/^[!-~]{16,}$/, 'at least 16 characters and no spaces');
const people = listOf(matching(/^[UWS][A-Z0-9]{2,}$/, 'ids such as U0123456789, not names'));

export const BOT_SETTINGS = {
  SLACK_BOT_TOKEN: {
    parse: matching(/^xoxb-\S+$/, 'a token that starts with xoxb-'),
    help: `Required by \`serve\`. Install the Slack app. ${WHERE_TOKENS_ARE.SLACK_BOT_TOKEN}`,
    secret: true,
  },
  SLACK_APP_TOKEN: {
    parse: matching(/^xapp-\S+$/, 'a token that starts with xapp-'),
    help: `Selects Socket Mode. ${WHERE_TOKENS_ARE.SLACK_APP_TOKEN}`,
    secret: true,
  },
  SLACK_SIGNING_SECRET: {
    parse: matching(/^\S+$/, 'a secret with no spaces'),
    help: "Selects HTTP mode, at `/slack/events`, when there is no app token. Copy it from the app's Basic Information.",
    secret: true,
  },
  SLACK_API_URL: {
    parse: url('https', 'http'),
    help: "Slack's Web API. Change it for GovSlack or a stand-in.",
    default: 'https://slack.com/api/',
  },
  SLACK_COMMAND: {
    parse: (text: string) => commandName(text.startsWith('/') ? text : `/${text}`),
    help: "The slash command's name, which the bot uses in its hints. `kubelet-check slack-app` makes an app with that name.",
    default: '/kubelet-check',
  },
  SHARE_PROFILES: {
    parse: flag,
    help: 'Whether Details uploads the raw profiles to Slack.',
    default: 'true',
  },
  HOST: {
    parse: matching(/^[\w.:-]+$/, 'an address such as 0.0.0.0'),
    help: 'The address for `/healthz`, `/readyz`, `/metrics`, the webhook, the API and HTTP mode. The image sets 0.0.0.0.',
    default: '127.0.0.1',
  },
  PORT: { parse: integer(0, 65535), help: 'The port that goes with `HOST`.', default: '3000' },
  WEBHOOK_TOKEN: {
    parse: bearerToken,
    help: 'Turns on `POST /webhooks/alertmanager`, for Alertmanager and Grafana, with this bearer token. `openssl rand -hex 24` makes one.',
    secret: true,
  },
  API_TOKEN: {
    parse: bearerToken,
    help: 'Turns on `GET /api/v1/diagnoses` with this bearer token, which can read every cluster.',
    secret: true,
  },
  LOG_LEVEL: {
    parse: oneOf('debug', 'info', 'warn', 'error', 'silent'),
    help: 'One of debug, info, warn, error and silent.',
    default: 'info',
  },
  KUBECONFIG: {
    parse: anyText,
    help: 'Kubeconfig files, as for kubectl. Without it: `~/.kube/config`, or else the cluster that the bot runs in.',
  },
  CLUSTERS: {
    parse: listOf(anyText, /,/),
    help: 'The clusters to serve, comma-separated, each as `context` or `alias=context`. `in-cluster` is the one that the bot runs in. Without it: the current context.',
  },
  CONFIG_FILE: {
    parse: anyText,
    help: 'A YAML file with settings per cluster, channels bound to clusters, and digests.',
  },
  KNOWN_LEAKS_FILE: {
    parse: anyText,
    help: 'A YAML or JSON file of leaks to add to the built-in catalogue.',
  },
  REDIS_URL: {
    parse: url('redis', 'rediss'),
    help: 'Redis or Valkey, such as `rediss://host:6379/0`. Needed for more than one replica.',
    secret: true,
  },
  REDIS_PASSWORD: {
    parse: anyText,
    help: 'The Redis password, if it is not in the URL.',
    secret: true,
  },
  REDIS_CA_FILE: { parse: anyText, help: "A PEM file with the CA of Redis's certificate." },
  DATA_DIR: {
    parse: anyText,
    help: 'The folder for the SQLite file that holds the state when there is no Redis.',
    default: 'data',
  },
  SWEEP_INTERVAL: {
    parse: duration({ orZero: true }),
    help: 'How often every kubelet is read. 0 turns sweeps off.',
    default: '5m',
  },
  SWEEP_MAX_PROFILES: {
    parse: integer(0, 1000),
    help: 'The most kubelets that one sweep of a cluster takes profiles of.',
    default: '20',
  },
  DIGEST_CHANNEL: {
    parse: channelId,
    help: "The id of a channel that gets a digest. Slack shows it at the bottom of the channel's details. Invite the bot there.",
  },
  DIGEST_SCHEDULE: {
    parse: anyText,
    help: 'When: `daily 09:00`, `weekdays 9am`, `weekly mon 09:00` or a cron line.',
    default: 'weekdays 09:00',
  },
  DIGEST_TIMEZONE: {
    parse: parseTimeZone,
    help: 'The time zone of a digest schedule that names none.',
    default: 'UTC',
  },
} as const satisfies SettingTable;

/** These can also be set for one cluster, in the `CONFIG_FILE`. */
export const CLUSTER_SETTINGS = {
  KUBELET_ACCESS: {
    parse: oneOf('proxy', 'direct', 'none'),
    help: '`proxy` reads kubelets through `nodes/proxy`. `direct` reads them at their own addresses, and `none` reads only Prometheus: neither has profiles.',
    default: 'proxy',
  },
  KUBELET_TOKEN_FILE: {
    parse: anyText,
    help: 'Required for `direct`: a file with the token that kubelets are sent. One that can also read Secrets, or list, start or enter pods, is refused.',
  },
  KUBELET_CA_FILE: {
    parse: anyText,
    help: "For `direct`: a PEM file with the CAs of the kubelets' certificates. Without it: the cluster's CA.",
  },
  KUBELET_INSECURE_TLS: {
    parse: flag,
    help: "For `direct`: whether to skip the check of a kubelet's certificate. Whoever can intercept the connection then gets the token, and can forge readings.",
    default: 'false',
  },
  KUBELET_TIMEOUT: {
    parse: duration(),
    help: 'How long the API server or a kubelet may take to answer one request.',
    default: '15s',
  },
  SWEEP_CONCURRENCY: {
    parse: integer(1, 256),
    help: 'How many kubelets a sweep reads at once.',
    default: '32',
  },
  ALERT_CHANNEL: {
    parse: channelId,
    help: "The id of the channel for alerts and halted restarts. Slack shows it at the bottom of the channel's details. Invite the bot there.",
  },
  WATCH: {
    parse: listOf(oneOf('kubelet', 'runtime', 'system-pods', 'unaccounted')),
    help: 'What sweeps judge and alert on, comma-separated: kubelet, runtime, system-pods, unaccounted. A check judges all of them.',
    default: 'kubelet,runtime,system-pods,unaccounted',
  },
  ALERT_MENTION: {
    parse: people,
    help: 'Who is notified of a new or worse alert and of a halt: Slack user ids (U…) and user-group ids (S…), comma-separated. Without it, alerts are posted but notify nobody.',
    default: '',
  },
  ALERT_CLUSTER_NAMES: {
    parse: listOf(matching(/^\S{1,253}$/, 'values of a label such as eu-west-1')),
    help: 'Other names that the `cluster` label of your alerts has for this cluster, comma-separated.',
    default: '',
  },
  ALERT_MIN_SEVERITY: {
    parse: oneOf('low', 'high', 'critical'),
    help: 'The lowest severity that raises an alert: low, high or critical.',
    default: 'high',
  },
  INSPECT_NODES: {
    parse: flag,
    help: 'Whether `inspect` may run an unprivileged pod that sees the processes of a node. It uses `RESTART_NAMESPACE` and `RESTART_IMAGE`, and needs no approvers.',
    default: 'false',
  },
  RESTART_APPROVERS: {
    parse: people,
    help: 'Who may approve restarts: Slack user ids (U…, from "Copy member ID" in a profile) and user-group ids (S…), comma-separated. Restarts are off without it.',
    default: '',
  },
  RESTART_SECOND_APPROVER: {
    parse: flag,
    help: 'Whether a restart needs two different approvers.',
    default: 'false',
  },
  RESTART_REQUEST_TTL: {
    parse: duration(),
    help: 'How long a restart button works after it was last shown.',
    default: '12h',
  },
  RESTART_NAMESPACE: {
    parse: dnsLabel,
    help: 'Where the pods that restart and inspect run. It must exist and allow privileged pods.',
    default: 'kubelet-check-restarts',
  },
  RESTART_IMAGE: {
    parse: matching(/^[\w][\w./:@-]*$/, 'an image reference'),
    help: "The restart pod's image. It runs as root on the host, so name it by digest. It needs `nsenter`, for containerd `sh`, and for `inspect` also `date`, `grep`, `head`, `sort` and `tr`.",
    default:
      'busybox:1.37.0@sha256:a7dbc319b1438115a207e11930dc4bb3e643dcb3ec0bdd694bb36cd8fad289ec',
  },
  RESTART_UNIT: {
    parse: matching(/^[a-zA-Z0-9][\w.@-]{0,99}$/, 'a systemd unit such as k3s-agent'),
    help: 'The systemd unit to restart, where it is not `kubelet`. Setting it is what allows restarts on k3s, RKE2, k0s and MicroK8s.',
  },
  RESTART_PRIORITY_CLASS: {
    parse: dnsLabel,
    help: 'A priority class for the restart pod. With `system-node-critical` it runs on a full node too, where the kubelet kills a workload to make room.',
  },
  RESTART_RUNTIME: {
    parse: flag,
    help: 'Whether containerd may be restarted too.',
    default: 'false',
  },
  RESTART_STANDING_MAX: {
    parse: duration({ orZero: true, maxMs: MAX_DEADLINE_MS }),
    help: 'The longest that a standing approval may last, such as `30d`. With 0, every restart takes a click.',
    default: '0',
  },
  RESTART_BLOCKING_ALERTS: {
    parse: listOf(matching(/^[\w:.-]{1,200}$/, "alerts' names such as KubeAPIDown")),
    help: 'Alerts that hold all restarts while they fire unsilenced, comma-separated. It needs `ALERTMANAGER_URL`.',
    default: '',
  },
  ALERTMANAGER_URL: {
    parse: url('https', 'http'),
    help: 'The Alertmanager to ask about `RESTART_BLOCKING_ALERTS`, with any path prefix, and any user and password.',
    secret: true,
  },
  ROLLOUT_CONCURRENCY: {
    parse: nodesOrShare,
    help: 'How many nodes of a rollout or a standing approval restart at once, after the first has succeeded: a number, or a share such as `5%`. `RESTART_CONCURRENCY` caps it.',
    default: '1',
  },
  RESTART_CONCURRENCY: {
    parse: integer(1, 50),
    help: "How many of a cluster's kubelets may restart at once. The rest queue.",
    default: '1',
  },
  RESTART_COOLDOWN: {
    parse: duration({ orZero: true }),
    help: 'The least time between two restarts of one node.',
    default: '1h',
  },
  RESTART_DAILY_CAP: {
    parse: integer(1, 1000),
    help: 'The most restarts of one node in 24 hours.',
    default: '3',
  },
  RESTART_WINDOWS: {
    parse: listOf(parseWindow, /;/),
    help: 'When restarts may run, such as `mon-fri 09:00-17:00; sat,sun 22:00-02:00`. Without it: at any time.',
    default: '',
  },
  RESTART_TIMEZONE: { parse: parseTimeZone, help: 'The time zone of the windows.', default: 'UTC' },
  RESTART_MIN_READY: {
    parse: percentage,
    help: "The share of the cluster's nodes that must be Ready.",
    default: '80%',
  },
  RESTART_ALLOW: {
    parse: listOf(oneOf('control-plane', 'cordoned', 'not-ready', 'terminating')),
    help: 'Nodes to restart although they are refused by default, comma-separated: control-plane, cordoned, not-ready, terminating.',
    default: '',
  },
  RESTART_TIMEOUT: {
    parse: duration(),
    help: 'How long the restart pod may take to fire, and then how long the node and its pods may take to recover.',
    default: '2m',
  },
  RESTART_CLOCK_SKEW: {
    parse: duration(),
    help: "How far a node's clock may be behind the bot's.",
    default: '30s',
  },
  RESTART_SETTLE: {
    parse: duration({ orZero: true }),
    help: 'How long to watch the pods after a restart before calling it a success.',
    default: '20s',
  },
  PROMETHEUS_URL: {
    parse: url('https', 'http'),
    help: 'Prometheus, Thanos or Mimir, with any path prefix: a source of history and readings.',
    secret: true,
  },
  PROMETHEUS_SELECTOR: {
    parse: anyText,
    help: "The label matchers that pick the kubelets' own `/metrics`.",
    default: 'job="kubelet",metrics_path="/metrics"',
  },
  PROMETHEUS_NODE_LABEL: {
    parse: labelName,
    help: "The label that holds the node's name.",
    default: 'node',
  },
  PROMETHEUS_CLUSTER_LABEL: {
    parse: labelName,
    help: "The label that holds the cluster's name, where one server has several clusters.",
  },
  PROMETHEUS_TOKEN: { parse: anyText, help: 'A bearer token.', secret: true },
  PROMETHEUS_TOKEN_FILE: {
    parse: anyText,
    help: 'A file with a bearer token, read again for each query.',
  },
  PROMETHEUS_USERNAME: { parse: anyText, help: 'The user for basic auth.' },
  PROMETHEUS_PASSWORD: { parse: anyText, help: 'The password for basic auth.', secret: true },
  PROMETHEUS_TENANT: { parse: anyText, help: 'Sent as `X-Scope-OrgID`.' },
  PROMETHEUS_CA_FILE: {
    parse: anyText,
    help: "A PEM file with the CA of the server's certificate.",
  },
  PROMETHEUS_STALE_AFTER: {
    parse: duration(),
    help: 'A kubelet whose newest sample is older than this is `unknown`. Allow at least two scrape intervals.',
    default: '3m',
  },
} as const satisfies SettingTable;
