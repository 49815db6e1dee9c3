import { mayLeakAgain, type NodeBrief } from '../node/report.ts';
import { formatCount } from '../node/units.ts';

/** Each is a part of one status, worst first. Only a node that is `ok` is healthy. */
const NO_NODES = {
  'in trouble': 0,
  leaking: 0,
  'leaking when last measured': 0,
  suspect: 0,
  'with a lesser problem': 0,
  'not measured': 0,
  'restarted but not fixed': 0,
  healthy: 0,
};
export type NodeCounts = typeof NO_NODES;

/** `silent` of the leaking nodes have stopped answering. */
export function countNodes(nodes: readonly NodeBrief[], silent = 0): NodeCounts {
  const counts = { ...NO_NODES, leaking: -silent, 'leaking when last measured': silent };
  for (const node of nodes) counts[labelOf(node)]++;
  return counts;
}

function labelOf(node: NodeBrief): keyof NodeCounts {
  const verdicts = node.components.map(({ verdict }) => verdict);
  switch (node.status) {
    case 'trouble':
      return verdicts.includes('leak') ? 'leaking' : 'in trouble';
    case 'watch':
      if (verdicts.includes('suspect')) return 'suspect';
      return mayLeakAgain(node) ? 'restarted but not fixed' : 'with a lesser problem';
    case 'unknown':
      return 'not measured';
    case 'ok':
      return 'healthy';
  }
}

/** "2 leaking, 40 healthy". A zero is left out, unless its label is one of `always`. */
export function tally(
  countByLabel: Readonly<Record<string, number>>,
  always: readonly string[] = [],
): string {
  return Object.entries(countByLabel)
    .filter(([label, count]) => count > 0 || always.includes(label))
    .map(([label, count]) => `${formatCount(count)} ${label}`)
    .join(', ');
}
