import type { NodeAddress } from '../../core/node/node.ts';
import { hostEndsWithOneOf, isOneOf } from './promql.ts';

export interface Batch {
  readonly nodes: readonly NodeAddress[];
  /** Matches these nodes, and perhaps others. */
  readonly matcher: string;
}

const MAX_NAMES = 100;
const NODES_PER_BATCH = 1000;
const MAX_BATCHES = 5;

/**
 * Splits a sweep into at most five queries, so that no answer is large enough to hold up the event
 * loop. Thousands of names would make a huge query; their last characters make a small one.
 */
export function batchesOf(nodes: readonly NodeAddress[], nodeLabel: string): Batch[] {
  if (nodes.length === 0) return [];
  const names = nodes.map(({ name }) => name);
  if (nodes.length <= MAX_NAMES) return [{ nodes, matcher: isOneOf(nodeLabel, names) }];

  // EKS's names differ in their first part, and all end in `.internal`.
  const endingOf = (name: string): string => /[^.]?(?=\.|$)/.exec(name)?.[0] ?? '';
  const endings = [...new Set(names.map(endingOf))];
  const count = Math.min(MAX_BATCHES, endings.length, Math.ceil(nodes.length / NODES_PER_BATCH));
  return Array.from({ length: count }, (_, batch) => {
    const own = endings.filter((_ending, index) => index % count === batch);
    return {
      nodes: nodes.filter(({ name }) => own.includes(endingOf(name))),
      matcher: hostEndsWithOneOf(nodeLabel, own),
    };
  });
}
