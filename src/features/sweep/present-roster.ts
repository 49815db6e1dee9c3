import { NodeRepository, type Roster, unreached } from '../nodes/index.ts';
import type { SweepSummary } from './records/tables.ts';

/** A cluster's nodes as they stand now: while its sweeps fail, none of them is known to be well. */
export async function presentRoster(
  nodes: NodeRepository,
  cluster: string,
  last: SweepSummary | null,
): Promise<Roster> {
  const roster = await nodes.roster(cluster);
  if (!last?.problem) return roster;
  const { problem, triedAtMs } = last;
  return new Map([...roster].map(([name, node]) => [name, unreached(node, problem, triedAtMs)]));
}
