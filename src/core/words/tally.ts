import { mayLeakAgain, type NodeBrief } from '../node/report.ts';
import { formatCount } from '../node/units.ts';

/** Whole nodes, each under the first of these that it fits. Only a well one is `healthy`. */
export type NodeCounts = Readonly<
  Record<'leaking' | 'troubled' | 'suspect' | 'unmeasured' | 'restarted' | 'healthy', number>
>;

export function countNodes(statuses: readonly NodeBrief[]): NodeCounts {
  const counts = { leaking: 0, troubled: 0, suspect: 0, unmeasured: 0, restarted: 0, healthy: 0 };
  for (const status of statuses) counts[classOf(status)]++;
  return counts;
}

function classOf(status: NodeBrief): keyof NodeCounts {
  const verdicts = status.components.map(({ verdict }) => verdict);
  if (verdicts.includes('leak')) return 'leaking';
  if (status.problems.length > 0) return 'troubled';
  if (verdicts.includes('suspect')) return 'suspect';
  if (status.status === 'unknown') return 'unmeasured';
  return mayLeakAgain(status) ? 'restarted' : 'healthy';
}

/** "2 leaking, 40 healthy", without the zeros. */
export function tally(countByLabel: Readonly<Record<string, number>>): string {
  return Object.entries(countByLabel)
    .filter(([, count]) => count > 0)
    .map(([label, count]) => `${formatCount(count)} ${label}`)
    .join(', ');
}
