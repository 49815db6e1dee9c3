import { programNamedIn } from '../../../core/diagnosis/programs/identify.ts';
import { isFiller } from './column-measure.ts';
import { type Owner, labelsIn, ownerOf } from './labels.ts';

/** Programs that are often charted on a node, and would otherwise pass for a node's name. */
const AGENTS =
  /(?<![a-z\d])(fluent-?bit|fluentd|vector|promtail|alloy|(file|metric)beat|logstash|telegraf|otelcol|(datadog|grafana)-agent|prometheus|grafana|falco|envoy|istio-proxy|nginx|traefik|haproxy|flanneld?|aws-node|(systemd-)?journald|systemd|java|postgres|mysqld|redis)(?![a-z\d])/i;
/** A Deployment's pod ends in two hashes, which Kubernetes spells without vowels. */
const POD = /([a-z][a-z\d-]{0,62})-[b-df-hj-np-tv-xz24-9]{8,10}-[b-df-hj-np-tv-xz24-9]{5}(?![\w-])/;

interface Legend extends Owner {
  /** The whole name, if a program's is only a piece of it, as in `etcd-1`. */
  readonly asNode?: string | undefined;
}

/**
 * Whose each series of a table is, by its legend. A name that is no known program's is a node's,
 * unless the other series are named after programs alone.
 */
export function ownersOf(names: readonly string[]): Owner[] {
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
  const labels = labelsIn(name);
  if (labels.size > 0) {
    const { program, nodeName } = ownerOf(labels, /\b(\w{1,100})\{/.exec(name)?.[1]);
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
  const [text, program] = /([\w@-]{1,100})\.service\b/.exec(name) ?? AGENTS.exec(name) ?? [];
  return known ?? (text && program ? { program, rest: name.replace(text, ' ') } : null);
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
