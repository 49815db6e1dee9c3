import type { Reading } from '../cluster/reading.ts';
import type { Snapshot } from '../cluster/snapshot.ts';
import { isBaselineOf, toBaseline } from './baseline.ts';
import type { Catalogue } from './catalogue.ts';
import { diagnose } from './diagnose.ts';
import type { Diagnosis } from './diagnosis.ts';
import { downsample } from './history.ts';
import { subjectOf } from './subject.ts';

/** Judges the newest of one node's snapshots, with the others, oldest first, as its history. */
export function diagnoseSeries(
  snapshot: Snapshot,
  earlier: readonly Snapshot[],
  catalogue: Catalogue,
): Diagnosis {
  const history = snapshot.reading
    ? readingsOf(earlier)
    : earlier
        .filter(({ observedAtMs }) => observedAtMs !== null)
        .map((older) => subjectOf({ ...older, reading: null }).now);
  const subject = subjectOf(snapshot);
  for (const older of earlier) {
    const isComparable = (older.heap && snapshot.heap) ?? (older.goroutines && snapshot.goroutines);
    const baseline = isComparable && toBaseline(older);
    if (baseline && isBaselineOf(baseline, subject)) {
      return diagnose({ snapshot, history, baseline, catalogue });
    }
  }
  return diagnose({ snapshot, history, catalogue });
}

export function readingsOf(snapshots: readonly Snapshot[]): Reading[] {
  return downsample(snapshots.flatMap(({ reading }) => reading ?? []));
}
