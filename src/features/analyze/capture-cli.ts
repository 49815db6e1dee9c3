import { ProblemError } from '../../core/node/problem.ts';
import type { Gap } from '../../core/node/snapshot.ts';
import { printable } from '../../platform/cli/terminal-text.ts';
import { findNode, type Terminal } from '../nodes/index.ts';
import { saveSnapshot } from './files/snapshot-files.ts';

/** Prints the new folder, and names the parts that the kubelet did not serve. */
export async function capture(terminal: Terminal, name: string, dir: string): Promise<number> {
  const { folder, gaps } = await captureSnapshot(terminal, name, dir);
  for (const { part, problem } of gaps) {
    process.stderr.write(`No ${part}: ${printable(problem.cause)} ${problem.next}\n`);
  }
  process.stdout.write(`${folder}\n`);
  return 0;
}

/** Saves whatever the kubelet serves, and returns the parts that it did not. */
export async function captureSnapshot(
  { clusters, clock }: Terminal,
  typed: string,
  dir: string,
): Promise<{ folder: string; gaps: readonly Gap[] }> {
  const { cluster, node } = (await findNode(clusters, typed)).found;
  const [{ raw, gaps }, whole] = await Promise.all([
    cluster.source.measure(node),
    cluster.nodes.getWhole(node.name),
  ]);
  const [firstGap] = gaps;
  if (firstGap && Object.keys(raw).length === 0) throw new ProblemError(firstGap.problem);
  const parts = { ...raw, node: Buffer.from(JSON.stringify(whole)) };
  return { folder: await saveSnapshot(dir, clock.nowMs(), parts), gaps };
}
