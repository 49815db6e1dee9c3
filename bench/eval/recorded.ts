import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Snapshot } from '../../src/cluster/snapshot.ts';
import { readSnapshots } from '../../src/cluster/snapshot-files.ts';
import { BUILT_IN_CATALOGUE } from '../../src/diagnosis/catalogue.ts';
import type { Diagnosis } from '../../src/diagnosis/diagnosis.ts';
import { diagnoseSeries } from '../../src/diagnosis/series.ts';
import knownLabels from './labels.json' with { type: 'json' };

/** The right verdict on a series: a leak's id and part of its culprit's name, or no leak. */
export interface Label {
  readonly leak: string | null;
  readonly site?: string;
}

export interface SeriesResult {
  readonly name: string;
  readonly label: Label | undefined;
  /** The verdict at each snapshot, with those before it as history. */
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
    results.push({ name, label: labels[name], ...judge(await readSnapshots(join(folder, name))) });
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

function judge(snapshots: readonly Snapshot[]): Omit<SeriesResult, 'name' | 'label'> {
  const prefixes = snapshots.map((snapshot, at) =>
    diagnoseSeries(snapshot, snapshots.slice(0, at), BUILT_IN_CATALOGUE),
  );
  const firstLeak = snapshots[prefixes.findIndex(({ verdict }) => verdict === 'leak')];
  return {
    prefixes,
    singles: snapshots.map((snapshot) => diagnoseSeries(snapshot, [], BUILT_IN_CATALOGUE)),
    detectedAfterMs: firstLeak
      ? (firstLeak.observedAtMs ?? 0) - (snapshots[0]?.observedAtMs ?? 0)
      : null,
  };
}

/** A leak must be named rightly in the end; anything else must never be called one. */
export function isRight({ label, prefixes, singles }: SeriesResult): boolean {
  const last = prefixes.at(-1);
  if (!label?.leak) {
    return last?.verdict === 'healthy' && [...prefixes, ...singles].every(({ leak }) => !leak);
  }
  return last?.leak?.id === label.leak && (last.leak.site ?? '').includes(label.site ?? '');
}
