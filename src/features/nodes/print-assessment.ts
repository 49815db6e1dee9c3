import { styleText } from 'node:util';
import type { Catalogue } from '../../core/diagnosis/catalogue.ts';
import { reportJson } from '../../core/words/report-json.ts';
import type { Section } from '../../core/words/sections.ts';
import { printable, toJson } from '../../platform/cli/terminal-text.ts';
import { writeReport } from '../../platform/files/write-report.ts';
import { type Assessment, reportInputOf } from './assess.ts';
import { exitStatusOf } from './exit-status.ts';
import type { Condition } from './fail-on.ts';
import { type Paint, reportForTerminal } from './views/report-terminal.ts';

export interface OutputFlags {
  readonly json?: boolean;
  /** A folder to write the report to. */
  readonly report?: string;
  readonly failOn?: readonly Condition[];
}

/** Prints the verdict, writes its report if that was asked for, and returns the exit status. */
export async function printAssessment(
  catalogue: Catalogue,
  assessment: Assessment,
  { json, report: folder, failOn }: OutputFlags,
  more: { readonly json?: object; readonly sections?: readonly Section[] } = {},
): Promise<number> {
  const { report } = assessment;
  process.stdout.write(
    json
      ? toJson({ ...reportJson(report), ...more.json })
      : reportForTerminal(report, paint, more.sections),
  );
  if (folder !== undefined) {
    // Drawing needs a native library that the verdict can do without.
    const { drawReport } = await import('./views/report-files.ts');
    const paths = await writeReport(folder, drawReport(reportInputOf(assessment, catalogue)));
    process.stderr.write(paths.map((path) => `Wrote ${printable(path)}\n`).join(''));
  }
  return exitStatusOf([report], failOn);
}

/** Colours only a terminal that wants it. Node 20's `styleText` does not check by itself. */
const paint: Paint = (style, text) =>
  process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;
