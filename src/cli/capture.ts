import { saveSnapshot } from '../cluster/snapshot-files.ts';
import { ProblemError } from '../problem.ts';
import type { SettingFlags } from './settings.ts';
import { findNode, withClusters } from './with-clusters.ts';
import { printable } from './terminal-text.ts';

/** Saves whatever the kubelet serves, and names the parts that it did not. */
export function capture(name: string, dir: string, flags: SettingFlags): Promise<number> {
  return withClusters(flags, async ({ clusters }) => {
    const { cluster, node } = await findNode(clusters, name);
    const [{ raw, gaps }, whole] = await Promise.all([
      cluster.kubelets.measure(node),
      cluster.nodes.getWhole(node.name),
    ]);
    const [firstGap] = gaps;
    if (firstGap && Object.keys(raw).length === 0) throw new ProblemError(firstGap.problem);
    const folder = await saveSnapshot(dir, Date.now(), {
      ...raw,
      node: Buffer.from(JSON.stringify(whole)),
    });
    for (const { part, problem } of gaps)
      process.stderr.write(`No ${part}: ${printable(problem.cause)} ${problem.next}\n`);
    process.stdout.write(`${folder}\n`);
    return 0;
  });
}
