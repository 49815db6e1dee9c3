import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import knownLabels from './labels.json' with { type: 'json' };
import { readSnapshots } from '../../test/support/snapshots.ts';
import { BUILT_IN_CATALOGUE } from '../../src/core/diagnosis/catalogue.ts';
import type { Diagnosis } from '../../src/core/node/diagnosis.ts';
import { kubeletOf, type NodeReport, othersOf } from '../../src/core/node/report.ts';
import type { Snapshot } from '../../src/core/node/snapshot.ts';
import { analyzeSeries } from '../../src/features/analyze/analyze.ts';
import { assess } from '../../src/features/nodes/assess.ts';
import { nodesInMemory } from '../../src/features/nodes/node-repository.ts';
import { savedProbe } from '../../src/features/nodes/probes.ts';

/** The right verdict on a series: a leak's id and part of its culprit's name, or no leak. */
export interface Label {
  readonly leak: string | null;
  readonly site?: string;
  /** What else leaks by the end, and a problem that the node has at some point. */
  readonly other?: string;
  readonly problem?: string;
}

export interface SeriesResult {
  readonly name: string;
  readonly label: Label | undefined;
  /** The report at each snapshot, with those before it as history. */
  readonly reports: readonly NodeReport[];
  /** The kubelet's verdict in each. */
  readonly prefixes: readonly Diagnosis[];
  /** The verdict on each snapshot by itself. */
  readonly singles: readonly Diagnosis[];
  /** From the first snapshot to the first `leak`. */
  readonly detectedAfterMs: number | null;
}

/** Judges each folder of snapshot folders in `folder`. A `labels.json` there adds to the labels. */
export async function judgeRecordings(folder: string): Promise<SeriesResult[]> {
  const ownLabels = join(folder, 'labels.json');
  const labels: Record<string, Label> = {
    ...knownLabels,
    ...(existsSync(ownLabels) && (JSON.parse(readFileSync(ownLabels, 'utf8')) as object)),
  };
  const results: SeriesResult[] = [];
  for (const name of subfolders(folder)) {
    if (subfolders(join(folder, name)).length === 0) continue;
    const snapshots = await readSnapshots(join(folder, name));
    results.push({ name, label: labels[name], ...(await judgeEach(snapshots)) });
  }
  return results;
}

function subfolders(folder: string): string[] {
  const entries = readdirSync(folder, { withFileTypes: true });
  return entries
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => name)
    .sort();
}

async function judgeEach(
  snapshots: readonly Snapshot[],
): Promise<Omit<SeriesResult, 'name' | 'label'>> {
  const reports: NodeReport[] = [];
  const singles: Diagnosis[] = [];
  const series = { catalogue: BUILT_IN_CATALOGUE, repository: nodesInMemory() };
  for (const snapshot of snapshots) {
    reports.push((await assess(series, savedProbe(snapshot))).report);
    singles.push((await analyzeSeries([snapshot], BUILT_IN_CATALOGUE)).report.components[0]);
  }
  const prefixes = reports.map(kubeletOf);
  const firstLeak = snapshots[prefixes.findIndex(({ verdict }) => verdict === 'leak')];
  return {
    reports,
    prefixes,
    singles,
    detectedAfterMs: firstLeak
      ? (firstLeak.observedAtMs ?? 0) - (snapshots[0]?.observedAtMs ?? 0)
      : null,
  };
}

/** A leak must be named rightly in the end; anything else must never be called one. */
export function isRight({ label, reports, prefixes, singles }: SeriesResult): boolean {
  const last = prefixes.at(-1);
  if (!label?.leak) {
    const isClear =
      last?.verdict === 'healthy' && [...prefixes, ...singles].every(({ leak }) => !leak);
    return isClear && isRightOfNode(label, reports);
  }
  return last?.leak?.id === label.leak && (last.leak.site ?? '').includes(label.site ?? '');
}

function isRightOfNode(label: Label | undefined, reports: readonly NodeReport[]): boolean {
  const leaksOf = (report: NodeReport) =>
    othersOf(report)
      .filter(({ leak }) => leak)
      .map(({ component }) => component.id);
  const problems = reports.flatMap((report) => report.problems.map(({ code }): string => code));
  return (
    reports.flatMap(leaksOf).every((id) => id === label?.other) &&
    reports.slice(-1).flatMap(leaksOf).join() === (label?.other ?? '') &&
    (label?.problem ? problems.includes(label.problem) : problems.length === 0)
  );
}
