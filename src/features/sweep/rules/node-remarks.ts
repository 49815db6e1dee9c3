import type { Roster } from '../../nodes/index.ts';
import type { ClusterView } from './cluster-view.ts';

/** What a list must know of a cluster's nodes that their statuses do not say. */
export function remarksOn(roster: Roster): Pick<ClusterView, 'restarted' | 'lastAnswerMsByNode'> {
  const restarted = new Set<string>();
  const lastAnswerMsByNode = new Map<string, number>();
  for (const [node, { cases, contact, pending, judged }] of roster) {
    if (cases.some(({ state, restartedAtMs }) => state === 'freed' && restartedAtMs !== null)) {
      restarted.add(node);
    }
    const last = pending.at(-1) ?? judged?.reading;
    if (contact === 'silent' && last) lastAnswerMsByNode.set(node, last.atMs);
  }
  return { restarted, lastAnswerMsByNode };
}
