import { ProblemError } from '../../core/node/problem.ts';
import { printable } from '../../platform/cli/terminal-text.ts';
import { findNode, type Terminal } from '../nodes/index.ts';
import { saveSnapshot } from './files/snapshot-files.ts';

/** Saves whatever the kubelet serves, names the parts that it did not, and prints the new folder. */
export async function capture(
  { clusters, clock }: Terminal,
  typed: string,
  dir: string,
): Promise<number> {
  const { cluster, node } = (await findNode(clusters, typed)).found;
  const [{ raw, gaps }, whole] = await Promise.all([
    cluster.source.measure(node),
    cluster.nodes.getWhole(node.name),
  ]);
  const [firstGap] = gaps;
  if (firstGap && Object.keys(raw).length === 0) throw new ProblemError(firstGap.problem);
  const parts = { ...raw, node: Buffer.from(JSON.stringify(whole)) };
  const folder = await saveSnapshot(dir, clock.nowMs(), parts);
  for (const { part, problem } of gaps) {
    process.stderr.write(`No ${part}: ${printable(problem.cause)} ${problem.next}\n`);
  }
  process.stdout.write(`${folder}\n`);
  return 0;
}
