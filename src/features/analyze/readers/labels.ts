import { programNamedIn, programOfBinary } from '../../../core/diagnosis/programs/identify.ts';
import type { Parts } from './parts.ts';

export type Labels = ReadonlyMap<string, string>;
export type Owner = Pick<Parts, 'program' | 'nodeName'>;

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

/** The pairs of `{a="b", c="d"}`. */
export function labelsIn(text: string): Labels {
  const pairs = text.matchAll(/\b(\w{1,100})=["“]((?:[^"”\\]|\\.){0,500})["”]/g);
  return new Map([...pairs].map(([, name = '', value = '']) => [name, value]));
}

export function isOwnerLabel(name: string): boolean {
  return [PROGRAM_LABELS, NAMESPACE_LABELS, NODE_LABELS].some((names) => names.includes(name));
}

/** Whose series has these Prometheus labels, as far as they tell. */
export function ownerOf(labels: Labels, metric = ''): Owner {
  const node = valuesOf(labels, NODE_LABELS)[0]?.replace(/:\d+$/, '');
  const cluster = labels.get('cluster');
  return {
    program: programOf(labels, metric),
    nodeName: node && cluster ? `${cluster}/${node}` : node,
  };
}

function valuesOf(labels: Labels, names: readonly string[]): string[] {
  return names.flatMap((name) => labels.get(name) || []);
}

/** cAdvisor's series have the kubelet as their job and service, whomever they are of. */
function isOfContainers(labels: Labels, metric: string): boolean {
  return (
    metric.startsWith('container_') ||
    /cadvisor|resource/.test(labels.get('metrics_path') ?? '') ||
    (labels.get('job') === 'kubelet' && labels.has('pod') && !metric.startsWith('process_'))
  );
}

/** A sum over many processes gets a name too, so that it is not taken for a kubelet. */
function programOf(labels: Labels, metric: string): string | undefined {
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
