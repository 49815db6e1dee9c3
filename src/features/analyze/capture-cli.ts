import { printable } from '../../platform/cli/terminal-text.ts';
import { type Terminal, captureSnapshot } from '../nodes/terminal.ts';

/** Prints the new folder, and names the parts that the kubelet did not serve. */
export async function capture(terminal: Terminal, name: string, dir: string): Promise<number> {
  const { folder, gaps } = await captureSnapshot(terminal, name, dir);
  for (const { part, problem } of gaps) {
    process.stderr.write(`No ${part}: ${printable(problem.cause)} ${problem.next}\n`);
  }
  process.stdout.write(`${folder}\n`);
  return 0;
}
