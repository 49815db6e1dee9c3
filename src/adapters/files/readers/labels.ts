import { programNamedIn, programOfBinary } from '../../../diagnosis/programs/identify.ts';
import type { Parts } from './parts.ts';

export type Labels = ReadonlyMap<string, string>;
export type Owner = Pick<Parts, 'program' | 'nodeName'>;

/** The most telling first. cAdvisor's series have the kubelet as their job, whomever they are of. */
const PROGRAM_LABELS = ['groupname', 'id', 'container', 'job', 'app', 'pod'];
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

/** The pairs of `{a="b", c="d"}`. */
export function labelsIn(text: string): Labels {
  const pairs = text.matchAll(/\b(\w{1,100})=["“]((?:[^"”\\]|\\.){0,500})["”]/g);
  return new Map([...pairs].map(([, name = '', value = '']) => [name, value]));
}

/** Whose series has these Prometheus labels, as far as they tell. */
export function ownerOf(labels: Labels): Owner {
  const valuesOf = (names: readonly string[]): string[] =>
    names.flatMap((name) => labels.get(name) || []);
  const [called] = valuesOf(PROGRAM_LABELS).filter((value) => !ANY_JOB.test(value));
  const last = called?.split('/').findLast(Boolean);
  const node = valuesOf(NODE_LABELS)[0]?.replace(/:\d+$/, '');
  const cluster = labels.get('cluster');
  return {
    program: last && (programNamedIn(last)?.program ?? programOfBinary(last)),
    nodeName: node && cluster ? `${cluster}/${node}` : node,
  };
}
