import { printable } from '../../platform/cli/terminal-text.ts';
import { locatedNotes, podJson } from '../../core/words/pod-fate.ts';
import { checkOnce, type Terminal } from '../nodes/terminal.ts';
import { type OutputFlags, printAssessment } from '../nodes/print-diagnosis.ts';

export async function check(terminal: Terminal, name: string, flags: OutputFlags): Promise<number> {
  const checked = await checkOnce(terminal, name);
  // With --json, standard output holds the JSON alone.
  const stream = flags.json ? process.stderr : process.stdout;
  for (const note of locatedNotes(checked, terminal.clock.nowMs()))
    stream.write(`${printable(note)}\n`);
  return printAssessment(terminal, checked, flags, checked.pod && { pod: podJson(checked.pod) });
}
