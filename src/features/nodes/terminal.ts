import type { Catalogue } from '../../core/diagnosis/catalogue.ts';
import { ProblemError, unknownNode } from '../../core/node/problem.ts';
import { someOf } from '../../core/node/units.ts';
import type { Config } from '../../platform/config/types.ts';
import { loadCatalogue } from '../../platform/files/known-leaks-file.ts';
import type { Cluster } from '../../platform/kube/cluster.ts';
import { type Clock, SYSTEM_CLOCK } from '../../platform/system/clock.ts';
import { assess, type Assessment } from './assess.ts';
import { locate, type Located } from './locate/locate.ts';
import type { FoundNode } from './locate/node-lists.ts';
import { nodesInMemory } from './node-repository.ts';
import { fullProbe } from './probes.ts';
import { candidatesOf, explainResolution } from './views/choices.ts';

/** What the terminal's commands run on. There is no store, and the kubeconfig decides who may. */
export interface Terminal {
  readonly clusters: readonly Cluster[];
  readonly catalogue: Catalogue;
  readonly clock: Clock;
}

export async function checkOnce(
  terminal: Terminal,
  typed: string,
): Promise<Assessment & Omit<Located, 'resolution'>> {
  const { clusters, catalogue, clock } = terminal;
  const { found, ...notes } = await findNode(clusters, typed);
  const probe = fullProbe(found, clock);
  return { ...notes, ...(await assess({ catalogue, repository: nodesInMemory() }, probe)) };
}

export async function findNode(
  clusters: readonly Cluster[],
  typed: string,
): Promise<{ found: FoundNode } & Omit<Located, 'resolution'>> {
  // A whole name needs no list of 5,000 nodes, nor the right to make one.
  const [cluster] = clusters;
  const node = cluster && clusters.length === 1 ? await cluster.nodes.get(typed) : null;
  if (cluster && node) return { found: { cluster, node } };
  const { resolution, ...notes } = await locate(clusters, typed.trim(), () => Promise.resolve([]));
  if (resolution.kind === 'found') return { found: resolution.target, ...notes };
  const { cause } = explainResolution(notes.pod?.node ?? typed, resolution);
  const names = candidatesOf(resolution).map(
    (each) => (clusters.length > 1 ? `${each.cluster.name}/` : '') + each.node.name,
  );
  const next = names.length > 0 ? `Did you mean ${someOf(names, 10)}?` : unknownNode(typed).next;
  throw new ProblemError({ code: `${resolution.kind}-node`, cause, next });
}

/** For `check`, `scan` and `capture`. */
export async function withTerminal<T>(
  config: Config,
  work: (terminal: Terminal) => Promise<T>,
): Promise<T> {
  const catalogue = await loadCatalogue(config.KNOWN_LEAKS_FILE);
  // `analyze` comes through this feature too, and needs no client.
  const { openClusters } = await import('../../platform/open-clusters.ts');
  const clusters = await openClusters(config);
  try {
    return await work({ clusters, catalogue, clock: SYSTEM_CLOCK });
  } finally {
    for (const { api } of clusters) api.close();
  }
}
