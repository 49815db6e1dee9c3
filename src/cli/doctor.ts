import type { Env } from '../config/read-settings.ts';
import { examine } from '../doctor/examine.ts';
import type { Finding } from '../doctor/finding.ts';
import { plural } from '../units.ts';
import { printable } from './terminal-text.ts';

const MARKS = { ok: '  ok    ', warn: '  warn  ', fail: '  FAIL  ' };
const INDENT = ' '.repeat(MARKS.ok.length);

/** Prints each finding, with its fix. The exit status is 2 if any check failed, else 0. */
export async function doctor(
  env: Env,
  out: { write(text: string): unknown } = process.stdout,
): Promise<number> {
  const counts = { ok: 0, warn: 0, fail: 0 };
  for (const section of examine(env)) {
    out.write(`${section.title}\n`);
    for (const finding of await section.findings) {
      counts[finding.status]++;
      out.write(format(finding));
    }
    out.write('\n');
  }
  out.write(`${plural(counts.fail, 'failure')}, ${plural(counts.warn, 'warning')}.\n`);
  return counts.fail > 0 ? 2 : 0;
}

function format(finding: Finding): string {
  const text = finding.status === 'ok' ? finding.text : `${finding.text}\nFix: ${finding.fix}`;
  const lines = text.split('\n').map(printable);
  return `${MARKS[finding.status]}${lines.join(`\n${INDENT}`)}\n`;
}
