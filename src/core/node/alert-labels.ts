export type Labels = Readonly<Record<string, string | undefined>>;

/** Something in an alert that may lead to its node. None is trusted until a cluster confirms it. */
export type Clue =
  /** A name, an address or a cloud's id, without a port. */
  | { readonly kind: 'node'; readonly name: string }
  | {
      readonly kind: 'pod';
      readonly namespace: string | null;
      readonly name: string;
      /** False for an exporter that runs on every node: it shows the node, and is not at fault. */
      readonly isSubject: boolean;
    };

/** The labels that an installation's own Prometheus uses, if they are unusual. */
export interface OwnLabels {
  readonly node: readonly string[];
  readonly cluster: readonly string[];
}

// As Prometheus, OpenTelemetry, Datadog and the clouds call them.
const CLUSTER = ['cluster', 'cluster_name', 'k8s_cluster_name', 'kube_cluster_name'];
const NODE = ['node', 'node_name', 'nodename', 'kubernetes_node', 'k8s_node_name', 'kube_node'];
const POD = ['pod', 'pod_name', 'kubernetes_pod_name', 'k8s_pod_name'];
const NAMESPACE = ['namespace', 'kubernetes_namespace', 'k8s_namespace_name', 'kube_namespace'];
const HOST = ['instance', 'kubernetes_io_hostname', 'hostname', 'host', 'host_name', 'instance_id'];
const SCRAPER = ['job', 'service', 'container', 'app', 'app_kubernetes_io_name'];
/** With these, kube-state-metrics names an object that is on no node. `phase` is a namespace's. */
const OTHER_OBJECT = [
  ['deployment', 'statefulset', 'daemonset', 'replicaset', 'replicationcontroller'],
  ['job_name', 'cronjob', 'horizontalpodautoscaler', 'hpa', 'verticalpodautoscaler'],
  ['poddisruptionbudget', 'resourcequota', 'limitrange', 'phase', 'lease', 'customresource_kind'],
  ['persistentvolumeclaim', 'persistentvolume', 'storageclass', 'configmap', 'secret'],
  ['ingress', 'ingressclass', 'endpointslice', 'networkpolicy', 'certificatesigningrequest'],
  ['serviceaccount', 'rolebinding', 'clusterrole', 'clusterrolebinding'],
  ['mutatingwebhookconfiguration', 'validatingwebhookconfiguration'],
].flat();
const EXPORTED = ['exported_node', 'exported_pod', 'exported_namespace', 'exported_instance'];

/** The labels that can name a node or a pod. */
export const NAMING_LABELS: ReadonlySet<string> = new Set([...NODE, ...POD, ...HOST, ...EXPORTED]);
/** The labels that say how to read those. */
export const CONTEXT_LABELS: ReadonlySet<string> = new Set([
  ...CLUSTER,
  ...NAMESPACE,
  ...SCRAPER,
  ...OTHER_OBJECT,
  'endpoint',
]);

/** These report on other objects from wherever they happen to run. */
const RELAY = /kube-state-metrics|pushgateway/;
const ON_EVERY_NODE = /node-exporter|cadvisor|node-problem-detector|process-exporter|dcgm/;
const EXPORTER = /exporter|otel-collector|opentelemetry/;
const MAX_NAME_LENGTH = 253;

export function clusterIn(labels: Labels, own: OwnLabels): string | null {
  return firstOf(labels, [...own.cluster, ...CLUSTER]);
}

/** Whether a label's value is one of a cluster's names. `Prod_EU` is a spelling of `prod-eu`. */
export function isAmongNames(label: string, names: readonly string[]): boolean {
  const plain = (name: string): string => name.toLowerCase().replaceAll(/[\s_.]/g, '-');
  return names.some((name) => plain(name) === plain(label));
}

/** The most trustworthy first. What only describes the exporter is left out. */
export function cluesIn(labels: Labels, own: OwnLabels): Clue[] {
  // An `instance` is where the exporter is, even where the kubelets' series use it for their node.
  const nodeLabels = [...own.node.filter((name) => !HOST.includes(name)), ...NODE];
  // Prometheus adds `exported_` to a series' label when the exporter has one of that name too.
  const exported = [
    ...nodeClues(
      labels,
      nodeLabels.map((name) => `exported_${name}`),
    ),
    ...podClues(labels.exported_pod, firstOf(labels, ['exported_namespace', ...NAMESPACE])),
    ...nodeClues(labels, ['exported_instance']),
  ];
  if (exported.length > 0) return exported;

  const pod = firstOf(labels, POD);
  const pods = podClues(pod, firstOf(labels, NAMESPACE));
  if (SCRAPER.some((name) => RELAY.test(labels[name] ?? '')) || RELAY.test(pod ?? '')) {
    return relayedClues(labels, nodeLabels, RELAY.test(pod ?? '') ? [] : pods);
  }
  const nodes = nodeClues(labels, nodeLabels);
  const hosts = nodeClues(labels, HOST);
  if (pod === null || /kubelet|cadvisor/.test(labels.job ?? ''))
    return [...nodes, ...pods, ...hosts];
  if (ON_EVERY_NODE.test(pod)) {
    return [...nodes, ...hosts, ...pods.map((clue) => ({ ...clue, isSubject: false }))];
  }
  return [...nodes, ...(EXPORTER.test(pod) ? [] : pods), ...hosts];
}

/** Jobs that find their targets by annotation add the target's own `node` to series without one. */
function relayedClues(
  labels: Labels,
  nodeLabels: readonly string[],
  pods: readonly Clue[],
): Clue[] {
  // The series itself says `node`, so a label of another name beside it is the target's.
  const nodes = nodeClues(labels, labels.node ? ['node'] : nodeLabels);
  const hasOwnJob = RELAY.test(labels.job ?? '');
  if (pods.length > 0) return [...(hasOwnJob ? nodes : []), ...pods];
  // The Prometheus Operator, whose jobs are named for their service, gives every series an `endpoint`.
  return firstOf(labels, hasOwnJob ? OTHER_OBJECT : [...OTHER_OBJECT, 'endpoint']) ? [] : nodes;
}

function nodeClues(labels: Labels, names: readonly string[]): Clue[] {
  const hosts = new Set(names.map((name) => hostOf(labels[name] ?? '')));
  return [...hosts].filter(isName).map((name) => ({ kind: 'node', name }));
}

function podClues(value: string | null | undefined, namespace: string | null): Clue[] {
  const [name = '', within = namespace] = (value ?? '').toLowerCase().split('/').reverse();
  return isName(name) ? [{ kind: 'pod', namespace: within, name, isSubject: true }] : [];
}

function isName(text: string): boolean {
  return text !== '' && text.length <= MAX_NAME_LENGTH;
}

function firstOf(labels: Labels, names: readonly string[]): string | null {
  return names.map((name) => labels[name]).find((value) => value && isName(value)) ?? null;
}

/** The host of `10.0.3.7:9100`, `[fd00::7]:9100` or `https://node-1:10250/metrics`. */
export function hostOf(address: string): string {
  const text = address.trim().toLowerCase();
  const [, bracketed, plain] =
    /^(?:https?:\/\/)?(?:\[([\da-f:.]+)\](?::\d+)?|([^:/]+):\d+)(?:\/.*)?$/.exec(text) ?? [];
  return bracketed ?? plain ?? /^https?:\/\/([^/]+)/.exec(text)?.[1] ?? text;
}
