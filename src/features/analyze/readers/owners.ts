import { programNamedIn, programOfBinary } from '../../../core/diagnosis/programs/identify.ts';
import { isFiller } from './column-measure.ts';
import type { Parts } from './parts.ts';

type Pairs = ReadonlyMap<string, string>;
type Owner = Pick<Parts, 'program' | 'nodeName'>;

/** The most telling first. */
const PROGRAM_LABELS = [
  'groupname',
  'comm',
  'process',
  'program',
  'unit',
  'id',
  'container',
  'container_name',
  'job',
  'app_kubernetes_io_name',
  'app',
  'k8s_app',
  'daemonset',
  'deployment',
  'workload',
  'pod',
  'pod_name',
  'kubernetes_pod_name',
  'service',
  'kubernetes_name',
];
const NAMESPACE_LABELS = ['namespace', 'kubernetes_namespace'];
const NODE_LABELS = [
  'node',
  'nodename',
  'kubernetes_node',
  'kubernetes_io_hostname',
  'hostname',
  'host',
  'instance',
];
/** The jobs under which Prometheus's example configuration scrapes kubelets, or anything at all. */
const ANY_JOB = /^kubernetes-(nodes|pods|service-endpoints)/;
const PROGRAM_BY_PORT = new Map([
  ['9100', 'node-exporter'],
  ['10249', 'kube-proxy'],
]);

/** Programs that are often charted, and would otherwise pass for a node's name. */
const AGENTS =
  /(?<![a-z\d])(fluent-?bit|fluentd|vector|promtail|alloy|(file|metric)beat|logstash|telegraf|otelcol|prometheus|thanos|loki|grafana(?!-agent)|datadog(?!-agent)|falco|envoy|istiod|ztunnel|nginx|traefik|haproxy|flanneld?|multus|antrea|metallb|kube-(vip|router|ovn|state-metrics)|metrics-server|node-(local-dns|problem-detector)|aws-node|(systemd-)?journald|systemd|java|postgres|mysqld|redis|([a-z]{2,20}-){1,4}(exporter|operator|collector|shipper|daemon|plugin)|(datadog|grafana|elastic|konnectivity)-agent|(istio|linkerd)-proxy)(?![a-z\d])/i;
/** A Deployment's pod ends in two hashes, which Kubernetes spells without vowels. */
const POD = /([a-z][a-z\d-]{0,62})-[b-df-hj-np-tv-xz24-9]{8,10}-[b-df-hj-np-tv-xz24-9]{5}(?![\w-])/;

interface Legend extends Owner {
  /** The whole name, if a program's is only a piece of it, as in `etcd-1`. */
  readonly asNode?: string | undefined;
}

/** The pairs of `{a="b", c="d"}`. */
export function pairsIn(text = ''): Pairs {
  const pairs = text.matchAll(/\b(\w{1,100})=["“]((?:[^"”\\]|\\.){0,500})["”]/g);
  return new Map([...pairs].map(([, name = '', value = '']) => [name, value]));
}

export function isOwnerLabel(name: string): boolean {
  return [PROGRAM_LABELS, NAMESPACE_LABELS, NODE_LABELS].some((names) => names.includes(name));
}

/** Whose series has these Prometheus labels, as far as they tell. */
export function ownerOfPairs(labels: Pairs, metric = ''): Owner {
  const node = valuesOf(labels, NODE_LABELS)[0]?.replace(/:\d+$/, '');
  const cluster = labels.get('cluster');
  return {
    program: programOf(labels, metric),
    nodeName: node && cluster ? `${cluster}/${node}` : node,
  };
}

function valuesOf(labels: Pairs, names: readonly string[]): string[] {
  return names.flatMap((name) => labels.get(name) || []);
}

/** cAdvisor's series have the kubelet as their job and service, whomever they are of. */
function isOfContainers(labels: Pairs, metric: string): boolean {
  return (
    metric.startsWith('container_') ||
    /cadvisor|resource/.test(labels.get('metrics_path') ?? '') ||
    (labels.get('job') === 'kubelet' && labels.has('pod') && !metric.startsWith('process_'))
  );
}

/** A sum over many processes gets a name too, so that it is not taken for a kubelet. */
function programOf(labels: Pairs, metric: string): string | undefined {
  const isCadvisor = isOfContainers(labels, metric);
  const names = PROGRAM_LABELS.filter((name) => !isCadvisor || !/^(job|service)$/.test(name));
  const [called] = valuesOf(labels, names).filter((value) => !ANY_JOB.test(value));
  if (called) {
    const last = called.split('/').findLast(Boolean) ?? 'root cgroup';
    return programNamedIn(last)?.program ?? programOfBinary(last);
  }
  const byPort = PROGRAM_BY_PORT.get(labels.get('instance')?.split(':').at(-1) ?? '');
  const [namespace] = valuesOf(labels, NAMESPACE_LABELS);
  if (byPort || labels.get('instance')?.endsWith(':10250')) return byPort;
  if (namespace) return `namespace ${namespace}`;
  return isCadvisor ? 'all containers' : undefined;
}

/**
 * Whose each series of a table is, by its legend. A name that is no known program's is a node's,
 * unless the other series are named after programs alone.
 */
export function ownersOfLegends(names: readonly string[]): Owner[] {
  const legends = names.map(legendOf);
  const isByProgram = legends.some(({ program, nodeName }) => program && !nodeName);
  const isByNode = legends.some(({ program, nodeName }) => !program && nodeName);
  return legends.map(({ program, nodeName, asNode }) => {
    if (isByProgram && !program && nodeName) return { program: nodeName };
    // Nodes are named after what they run, too.
    return asNode && isByNode && !isByProgram ? { nodeName: asNode } : { program, nodeName };
  });
}

function legendOf(name: string): Legend {
  const labels = pairsIn(name);
  if (labels.size > 0) {
    const { program, nodeName } = ownerOfPairs(labels, /\b(\w{1,100})\{/.exec(name)?.[1]);
    return {
      program:
        program ?? programNamedIn(name.slice(name.lastIndexOf('}') + 1 || name.length))?.program,
      nodeName,
    };
  }
  const named = programIn(name);
  const whole = wordsOf(name);
  const rest = named ? wordsOf(named.rest) : whole;
  const isPiece =
    named &&
    rest.length > 0 &&
    name.split(/[\s:/|]+/).filter((word) => wordsOf(word).length > 0).length === 1;
  return {
    program: named?.program,
    nodeName: rest.join(' ') || undefined,
    asNode: isPiece ? whole.join(' ') : undefined,
  };
}

function programIn(name: string): { program: string; rest: string } | null {
  const known = programNamedIn(name);
  const pod = POD.exec(name);
  if (pod) return { program: known?.program ?? pod[1] ?? '', rest: name.replace(pod[0], ' ') };
  if (known) return known;
  const [unit, program] = /([\w@-]{1,100})\.service\b/.exec(name) ?? [];
  if (unit && program) return { program, rest: name.replace(unit, ' ') };
  // Spreadsheets write `kube-vip` as `Kube Vip` too.
  const agent = AGENTS.exec(name.replaceAll(/[ _]/g, '-'));
  if (!agent) return null;
  const rest = `${name.slice(0, agent.index)} ${name.slice(agent.index + agent[0].length)}`;
  return { program: agent[0].toLowerCase(), rest: rest.toLowerCase() };
}

function wordsOf(text: string): string[] {
  // An underscore joins a node to a measure in `oak-1_rss`, and is part of the name in `k8s_cpu_01`.
  return text
    .replaceAll(/:\d+\b/g, '')
    .split(/[\s()[\]{},:/|]+/)
    .map((word) =>
      word
        .split('_')
        .map((part) => part.replace(/^[.-]+/, '').replace(/[.-]$/, ''))
        .filter((part) => part !== '' && !isFiller(part))
        .join('_'),
    )
    .filter(Boolean);
}
