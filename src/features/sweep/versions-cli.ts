import { attempt } from '../../core/node/problem.ts';
import { printable, toJson } from '../../platform/cli/terminal-text.ts';
import type { Cluster } from '../../platform/kube/cluster.ts';
import type { Terminal } from '../nodes/index.ts';
import { type ClusterVersions, clusterVersions } from './rules/versions.ts';
import { DEFAULT_PROFILES } from './scan-cli.ts';
import { scanCluster } from './scan.ts';
import { CANNOT_TELL, hasDoubts, versionTexts, versionTitle } from './views/version-words.ts';

export interface VersionsFlags {
  readonly json?: boolean;
  readonly profiles?: number;
}

/** Returns the exit status: 2 if a cluster could not be read. */
export async function versions(terminal: Terminal, flags: VersionsFlags): Promise<number> {
  const { catalogue, clock } = terminal;
  const options = {
    catalogue,
    clock,
    selector: null,
    maxChecks: flags.profiles ?? DEFAULT_PROFILES,
  };
  const versionsOf = async (cluster: Cluster): Promise<ClusterVersions> => {
    const scan = await attempt(scanCluster(cluster, options));
    const [problem, briefs] = scan.ok ? [null, scan.value.reports] : [scan.problem, []];
    return clusterVersions({ cluster: cluster.name, problem, briefs }, catalogue);
  };
  const clusters = await Promise.all(terminal.clusters.map(versionsOf));
  const lines = clusters.flatMap(({ cluster, problem, versions: uses }) => [
    ...(problem ? [`${cluster}: ${problem.cause} ${problem.next}`] : []),
    ...uses.flatMap((use) => [
      `${cluster}: ${versionTitle(use)}`,
      ...versionTexts(use).map((text) => `  ${text}`),
    ]),
  ]);
  if (hasDoubts(clusters)) lines.push('', CANNOT_TELL);
  process.stdout.write(flags.json ? toJson(clusters) : `${lines.map(printable).join('\n')}\n`);
  return clusters.some(({ problem }) => problem) ? 2 : 0;
}
