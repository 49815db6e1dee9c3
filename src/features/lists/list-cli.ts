import { attempt } from '../../core/node/problem.ts';
import { printable, toJson } from '../../platform/cli/terminal-text.ts';
import type { Cluster } from '../../platform/kube/cluster.ts';
import { nodesInMemory, type Terminal } from '../nodes/index.ts';
import { DEFAULT_PROFILES, scanCluster } from '../sweep/index.ts';
import { EVICTIONS } from './evictions.ts';
import { headlineOf, type List, listCluster, type Listed } from './list.ts';
import { RESERVATIONS } from './reservations.ts';
import { VERSIONS } from './versions.ts';

const LISTS = { evictions: EVICTIONS, versions: VERSIONS, reservations: RESERVATIONS };

export interface ListFlags {
  readonly json?: boolean;
  readonly profiles?: number;
}

/** Returns the exit status: 2 if a cluster could not be read. */
export async function printList(
  terminal: Terminal,
  name: keyof typeof LISTS,
  flags: ListFlags,
): Promise<number> {
  const list: List<unknown> = LISTS[name];
  const { catalogue, clock } = terminal;
  const maxChecks = flags.profiles ?? DEFAULT_PROFILES;
  const listed = async (cluster: Cluster): Promise<Listed<unknown>> => {
    const nodes = nodesInMemory();
    const scan = await attempt(
      scanCluster(cluster, { catalogue, clock, selector: null, maxChecks, nodes }),
    );
    if (!scan.ok) return { cluster: cluster.name, problem: scan.problem, rows: [] };
    const [briefs, nowMs] = [scan.value.reports, clock.nowMs()];
    return listCluster(list, { cluster, problem: null, briefs, nodes, catalogue, nowMs });
  };
  const clusters = await Promise.all(terminal.clusters.map(listed));
  const all = clusters.flatMap(({ rows }) => rows);
  const lines = clusters.flatMap(({ cluster, problem, rows }) => [
    ...(problem ? [`${cluster}: ${problem.cause} ${problem.next}`] : []),
    ...rows
      .map((row) => list.entryOf(row, clock.nowMs()))
      .flatMap((entry) => [
        `${cluster}: ${entry.heading}`,
        ...entry.lines.map((line) => `  ${line}`),
      ]),
  ]);
  const text = [...lines, '', `${headlineOf(list, clusters)}.`, list.footnote(all)]
    .map(printable)
    .join('\n');
  const json = clusters.map(({ rows, ...rest }) => ({
    ...rest,
    [list.field]: rows.map((row) => list.jsonOf?.(row) ?? row),
  }));
  process.stdout.write(flags.json ? toJson(json) : `${text.trim()}\n`);
  return clusters.some(({ problem }) => problem) ? 2 : 0;
}
