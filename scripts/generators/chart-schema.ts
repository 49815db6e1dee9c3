import { z } from 'zod';
import {
  BOT_SETTINGS,
  CLUSTER_SETTINGS,
  type Setting,
} from '../../src/platform/config/settings.ts';

/** The chart derives these from its own values, so that they agree with its RBAC and volumes. */
const SET_BY_CHART = new Set([
  'HOST',
  'PORT',
  'KUBECONFIG',
  'CLUSTERS',
  'CONFIG_FILE',
  'DATA_DIR',
  'REDIS_URL',
  'REDIS_CA_FILE',
  'KUBELET_ACCESS',
  'KUBELET_TOKEN_FILE',
  'INSPECT_NODES',
  'RESTART_APPROVERS',
  'RESTART_NAMESPACE',
  'RESTART_IMAGE',
  'RESTART_UNIT',
  'RESTART_RUNTIME',
  'RESTART_PRIORITY_CLASS',
]);

const ALL: readonly (readonly [string, Setting])[] = Object.entries({
  ...BOT_SETTINGS,
  ...CLUSTER_SETTINGS,
});
const secretNames = ALL.filter(([, { secret }]) => secret).map(([name]) => name);
const plainNames = ALL.map(([name]) => name).filter(
  // A URL is a secret only when it holds a password.
  (name) => !SET_BY_CHART.has(name) && (!secretNames.includes(name) || name.endsWith('_URL')),
);

/** Lists the keys as properties, for which Helm's error names the key that is unknown. */
const keyed = (keys: readonly string[], value: z.ZodType) =>
  z.strictObject(Object.fromEntries(keys.map((key) => [key, value.optional()])));

const object = z.strictObject;
const text = z.string();
const flag = z.boolean();
const texts = z.record(text, text);
const anyObject = z.looseObject({});
const objects = z.array(anyObject);
const unit = '[a-zA-Z0-9][\\w.@-]{0,99}';

const Values = object({
  global: anyObject.optional(),
  // For a parent chart's `condition`.
  enabled: flag.optional(),
  image: object({
    repository: text,
    tag: z.union([text, z.int()]),
    digest: text.regex(/^(sha256:[0-9a-f]{64})?$/),
    pullPolicy: z.enum(['Always', 'IfNotPresent', 'Never']),
  }),
  imagePullSecrets: z.array(object({ name: text })),
  clusterName: text.regex(/^\w[\w.@:-]{0,99}$/),
  serveOwnCluster: flag,
  existingSecret: text,
  secrets: keyed(secretNames, text),
  settings: keyed(plainNames, z.any()),
  config: object({
    clusters: z.record(
      text,
      keyed(['context', ...Object.keys(CLUSTER_SETTINGS)], z.any()).nullable(),
    ),
    channels: anyObject,
    digests: objects,
  }).partial(),
  kubeletAccess: z.enum(['proxy', 'direct', 'none']),
  kubeletPods: flag.optional(),
  podLookup: flag,
  webhook: object({ enabled: flag, from: objects }),
  rbac: object({ create: flag }),
  commonLabels: texts,
  inspection: object({ enabled: flag }).optional(),
  restarts: object({
    enabled: flag,
    approvers: z.array(text.regex(/^[UWS][A-Z0-9]{2,}$/)),
    namespace: text.regex(/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/),
    createNamespace: flag,
    image: text.regex(/^\w[\w./:@-]*$/),
    unit: text.regex(new RegExp(`^(${unit})?$`)),
    priorityClassName: text,
    runtime: flag,
    // It has no effect: the locks are always read.
    readLocks: flag.optional(),
    policy: object({
      enabled: flag,
      extraUnits: z.array(text.regex(new RegExp(`^${unit}$`))),
      allowedAnnotations: z.array(text),
    }),
  }),
  state: object({
    kind: z.enum(['volume', 'valkey', 'redis']),
    abandon: z.enum(['', 'volume', 'valkey', 'redis']).optional(),
    volume: object({ size: text, storageClassName: text, existingClaim: text }),
    valkey: object({ image: text, maxMemory: text.regex(/^\d+[mg]b$/), resources: anyObject }),
    // A URL with a password belongs in the Secret.
    redis: object({ url: text.regex(/^(rediss?:\/\/([^:@]+@)?[^@]+)?$/), caSecret: text }),
  }),
  kubeconfig: object({ existingSecret: text, key: text.min(1) }),
  initContainers: objects,
  serviceAccount: object({ annotations: texts }),
  accessOnly: flag,
  access: object({ subjects: objects, createToken: flag }),
  // Slack allows an app ten connections, and a reconnect needs a spare one.
  replicas: z.int().min(0).max(5),
  resources: anyObject,
  priorityClassName: text,
  nodeSelector: texts,
  tolerations: objects,
  affinity: anyObject,
  podLabels: texts,
  podAnnotations: texts,
  podSecurityContext: anyObject,
  extraEnv: objects,
  extraVolumes: objects,
  extraVolumeMounts: objects,
  networkPolicy: object({ enabled: flag, from: objects, egress: objects }),
  serviceMonitor: object({ enabled: flag, labels: texts, interval: text }),
  prometheusRule: object({ enabled: flag, labels: texts }),
  ingress: object({
    enabled: flag,
    className: text,
    host: text,
    tlsSecret: text,
    annotations: texts,
  }),
});

export function chartSchema(): object {
  return z.toJSONSchema(Values, { target: 'draft-7' });
}
