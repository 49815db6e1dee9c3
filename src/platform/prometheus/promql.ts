import { badSetting } from '../../core/node/problem.ts';
import type { ClusterConfig } from '../config/types.ts';

/** PromQL's strings are Go's, of which JSON's are a subset. */
export function equals(label: string, value: string): string {
  return `${label}=${JSON.stringify(value)}`;
}

export function isOneOf(label: string, values: readonly string[]): string {
  return `${label}=~${JSON.stringify(alternatives(values))}`;
}

/** Matches these hosts, with or without a port. */
export function isAtOneOf(label: string, hosts: readonly string[]): string {
  return `${label}=~${JSON.stringify(`\\[?(${alternatives(hosts)})\\]?(:\\d+)?`)}`;
}

/** Looks at a name's part before the first dot. */
export function hostEndsWithOneOf(label: string, endings: readonly string[]): string {
  return `${label}=~${JSON.stringify(`[^.]*(${alternatives(endings)})([.].*)?`)}`;
}

export function series(metric: string, ...matchers: readonly string[]): string {
  return `${metric}{${matchers.join(',')}}`;
}

/** The label by which the answer to a `union` says which part a series belongs to. */
export const PART_LABEL = 'kubelet_check_part';

/** Several expressions as one query, so that all of them see the same scrapes. */
export function union(expressionByPart: Readonly<Record<string, string>>): string {
  return Object.entries(expressionByPart)
    .map(([part, expression]) => `label_replace(${expression},"${PART_LABEL}","${part}","","")`)
    .join(' or ');
}

const MATCHER =
  /\s*([a-zA-Z_]\w*)\s*(=~|!~|!=|=)\s*("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`)\s*(?:,|$)/gy;

/** The matchers that pick one cluster's kubelets. */
export function kubeletMatchers(clusterName: string, config: ClusterConfig): string[] {
  const selector = config.PROMETHEUS_SELECTOR.replace(/^\{(.*)\}$/s, '$1').trim();
  const found = [...selector.matchAll(MATCHER)];
  if (found.map(([text]) => text).join('') !== selector) {
    throw badSetting(
      `PROMETHEUS_SELECTOR of cluster ${clusterName} is not a list of label matchers.`,
      'Write it as in PromQL, with quotes: `job="kubelet",metrics_path="/metrics"`.',
    );
  }
  const matchers = found.map(([, ...parts]) => parts.join(''));
  const clusterLabel = config.PROMETHEUS_CLUSTER_LABEL;
  return clusterLabel === null ? matchers : [...matchers, equals(clusterLabel, clusterName)];
}

function alternatives(values: readonly string[]): string {
  return values.map((value) => value.replaceAll(/[\\.+*?()|[\]{}^$]/g, '\\$&')).join('|');
}
