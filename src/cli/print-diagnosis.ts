import { styleText } from 'node:util';
import type { Diagnosis } from '../model/diagnosis.ts';
import { type Paint, formatDiagnosis } from '../present/terminal/diagnosis-text.ts';
import { printable, toJson } from '../present/terminal/terminal-text.ts';
import { wordDiagnosis } from '../present/words/diagnosis-json.ts';
import { type Assessment, reportInputOf } from '../services/nodes/assess.ts';
import type { Terminal } from '../services/terminal.ts';

export interface OutputFlags {
  readonly json?: boolean;
  /** A folder to write the report to. */
  readonly report?: string;
}

/** Prints the verdict, writes its report if that was asked for, and returns the exit status. */
export async function printAssessment(
  { catalogue, files }: Pick<Terminal, 'catalogue' | 'files'>,
  assessment: Assessment,
  { json, report }: OutputFlags,
  moreJson: object = {},
): Promise<number> {
  const { diagnosis } = assessment;
  process.stdout.write(
    json ? toJson({ ...wordDiagnosis(diagnosis), ...moreJson }) : formatDiagnosis(diagnosis, paint),
  );
  if (report !== undefined) {
    // Drawing needs a native library that the verdict can do without.
    const { buildReport } = await import('../present/report/report.ts');
    const drawn = buildReport(reportInputOf(assessment, catalogue));
    const paths = await files.writeReport(report, drawn.files);
    process.stderr.write(paths.map((path) => `Wrote ${printable(path)}\n`).join(''));
  }
  return exitStatusOf([diagnosis]);
}

/** 1 if there is any leak, else 2 if anything could not be measured, else 0. */
export function exitStatusOf(diagnoses: readonly Diagnosis[]): number {
  if (diagnoses.some(({ verdict }) => verdict === 'leak')) return 1;
  return diagnoses.some(({ verdict }) => verdict === 'unknown') ? 2 : 0;
}

/** Colours only a terminal that wants it. Node 20's `styleText` does not check by itself. */
const paint: Paint = (style, text) =>
  process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;
