import type { Snapshot } from '../cluster/snapshot.ts';
import { readSnapshots } from '../cluster/snapshot-files.ts';
import { diagnoseSeries, readingsOf } from '../diagnosis/series.ts';
import { ProblemError } from '../problem.ts';
import { loadCatalogue } from '../config/known-leaks-file.ts';
import { exitStatusOf, printDiagnosis } from './print-diagnosis.ts';
import { printable } from './terminal-text.ts';

export interface AnalyzeOptions {
  readonly json?: boolean;
  /** A file of further catalogue entries. */
  readonly knownLeaks?: string | null;
  /** A folder to write the report to. */
  readonly report?: string;
}

export async function analyze(
  paths: readonly string[],
  options: AnalyzeOptions = {},
): Promise<number> {
  const catalogue = await loadCatalogue(options.knownLeaks ?? null);
  const snapshots = await readSnapshots(...paths);
  const newest = snapshots.at(-1);
  if (!newest) {
    const next = 'Give a profile, a snapshot folder, or a folder of snapshots.';
    throw new ProblemError({ code: 'no-snapshots', cause: 'No file was given.', next });
  }
  refuseMixedNodes(snapshots);
  const earlier = snapshots.slice(0, -1);
  for (const { problem } of earlier.flatMap(({ gaps }) => gaps)) {
    process.stderr.write(`Left out of the history: ${printable(problem.cause)}\n`);
  }
  const diagnosis = diagnoseSeries(withIdentity(newest, earlier), earlier, catalogue);
  printDiagnosis(diagnosis, options);
  if (options.report !== undefined) {
    // Drawing needs a native library that the verdict can do without.
    const { writeReport } = await import('../report/write-report.ts');
    const { heap, goroutines } = newest;
    await writeReport(options.report, {
      diagnosis,
      heap,
      goroutines,
      history: readingsOf(snapshots),
      catalogue,
    });
    process.stderr.write(`Wrote the report to ${printable(options.report)}\n`);
  }
  return exitStatusOf([diagnosis]);
}

function refuseMixedNodes(snapshots: readonly Snapshot[]): void {
  const names = [...new Set(snapshots.flatMap(({ nodeName }) => nodeName ?? []))];
  if (names.length <= 1) return;
  throw new ProblemError({
    code: 'mixed-nodes',
    cause: `The snapshots are of different nodes, such as \`${names[0]}\` and \`${names[1]}\`.`,
    next: "Analyze one node's snapshots at a time.",
  });
}

/** A node's name holds for the whole series, though only some snapshots may carry it. */
function withIdentity(newest: Snapshot, earlier: readonly Snapshot[]): Snapshot {
  return {
    ...newest,
    nodeName: newest.nodeName ?? earlier.find(({ nodeName }) => nodeName)?.nodeName ?? null,
  };
}
