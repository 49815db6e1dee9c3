import type { Cluster } from '../../cluster/cluster.ts';
import { resolveNode } from '../../cluster/resolve-node.ts';
import { type Audit, inOrder } from '../../restart/audit.ts';
import type { Exchange } from '../exchange.ts';
import { badCommand } from '../parse-command.ts';
import { explainResolution } from '../views/choices.ts';
import { HISTORY_LENGTH, historyView } from './history-view.ts';

/** The name is a cluster's or a node's, even of one that has left. */
export async function historyCommand(
  audit: Audit,
  exchange: Exchange,
  typed: string | null,
): Promise<void> {
  async function show(clusters: readonly Cluster[], node?: string, orElse?: Error): Promise<void> {
    const read = clusters.map(({ name }) =>
      audit.read({ cluster: name, node, last: HISTORY_LENGTH }),
    );
    const entries = (await Promise.all(read)).flat().toSorted(inOrder);
    if (entries.length === 0 && orElse) throw orElse;
    await exchange.whisper(historyView(entries, clusters.length > 1));
  }

  const named = exchange.clusters.filter(({ name }) => name.toLowerCase() === typed);
  if (typed === null || named.length > 0) return show(typed === null ? exchange.clusters : named);
  const resolution = await resolveNode(exchange.clusters, typed);
  if (resolution.kind === 'found')
    return show([resolution.target.cluster], resolution.target.node.name);
  const notFound = badCommand(
    explainResolution(typed, resolution).cause,
    'Give the whole name, as `NODE` or `CLUSTER/NODE`.',
  );
  if (resolution.kind === 'ambiguous') throw notFound;
  return show(resolution.clusters, resolution.name, notFound);
}
