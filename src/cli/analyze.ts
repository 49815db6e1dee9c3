import { printable } from '../present/terminal/terminal-text.ts';
import { analyzeSeries } from '../services/nodes/analyze.ts';
import type { Files } from '../services/ports/files.ts';
import { type OutputFlags, printAssessment } from './print-diagnosis.ts';

export interface AnalyzeOptions extends OutputFlags {
  /** A file of further catalogue entries. */
  readonly knownLeaks?: string;
}

export async function analyze(
  files: Files,
  paths: readonly string[],
  options: AnalyzeOptions = {},
): Promise<number> {
  const catalogue = await files.loadCatalogue(options.knownLeaks ?? null);
  const snapshots = await files.listSnapshots(...paths);
  const assessment = await analyzeSeries(snapshots, catalogue);
  for (const { problem } of snapshots.slice(0, -1).flatMap(({ gaps }) => gaps)) {
    process.stderr.write(`Left out of the history: ${printable(problem.cause)}\n`);
  }
  return printAssessment({ catalogue, files }, assessment, options);
}
