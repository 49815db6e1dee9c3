import { locatedNotes, podJson } from '../../core/words/pod-fate.ts';
import { printable } from '../../platform/cli/terminal-text.ts';
import { checkOnce, type OutputFlags, printAssessment, type Terminal } from '../nodes/index.ts';

export async function check(terminal: Terminal, name: string, flags: OutputFlags): Promise<number> {
  const checked = await checkOnce(terminal, name);
  // With --json, standard output holds the JSON alone.
  const stream = flags.json ? process.stderr : process.stdout;
  for (const note of locatedNotes(checked, terminal.clock.nowMs()))
    stream.write(`${printable(note)}\n`);
  return printAssessment(terminal.catalogue, checked, flags, {
    json: checked.pod && { pod: podJson(checked.pod) },
  });
}
