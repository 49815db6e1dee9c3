import { printable } from '../../platform/cli/terminal-text.ts';
import { loadCatalogue } from '../../platform/files/known-leaks-file.ts';
import { type OutputFlags, printAssessment } from '../nodes/index.ts';
import { analyzeFiles } from './analyze-files.ts';
import { listSnapshots } from './files/snapshot-files.ts';

export interface AnalyzeOptions extends OutputFlags {
  /** A file of further catalogue entries. */
  readonly knownLeaks?: string;
  /** The node to judge, of several. */
  readonly node?: string;
}

export async function analyze(
  paths: readonly string[],
  options: AnalyzeOptions = {},
): Promise<number> {
  const catalogue = await loadCatalogue(options.knownLeaks ?? null);
  const snapshots = await listSnapshots(...paths);
  const assessment = await analyzeFiles(snapshots, catalogue, options.node);
  const told = new Set(assessment.snapshot.gaps);
  for (const { problem } of snapshots.flatMap(({ gaps }) => gaps).filter((gap) => !told.has(gap))) {
    process.stderr.write(`Left out of the history: ${printable(problem.cause)}\n`);
  }
  return printAssessment(catalogue, assessment, options);
}
