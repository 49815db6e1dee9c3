import type { CheckResult, CheckSection } from '../../platform/system/check-result.ts';
import { plural } from '../../core/node/units.ts';
import { printable } from '../../platform/cli/terminal-text.ts';

const MARKS = { ok: '  ok    ', warn: '  warn  ', fail: '  FAIL  ' };
const INDENT = ' '.repeat(MARKS.ok.length);

/** Prints each result, with its fix. The exit status is 2 if any check failed, else 0. */
export async function doctor(
  sections: readonly CheckSection[],
  out: { write(text: string): unknown } = process.stdout,
): Promise<number> {
  const counts = { ok: 0, warn: 0, fail: 0 };
  for (const section of sections) {
    out.write(`${section.title}\n`);
    for (const result of await section.results) {
      counts[result.status]++;
      out.write(format(result));
    }
    out.write('\n');
  }
  out.write(`${plural(counts.fail, 'failure')}, ${plural(counts.warn, 'warning')}.\n`);
  return counts.fail > 0 ? 2 : 0;
}

function format(result: CheckResult): string {
  const text = result.status === 'ok' ? result.text : `${result.text}\nFix: ${result.fix}`;
  const lines = text.split('\n').map(printable);
  return `${MARKS[result.status]}${lines.join(`\n${INDENT}`)}\n`;
}
