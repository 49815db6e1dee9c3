import { BUILT_IN_CATALOGUE } from '../../src/diagnosis/catalogue.ts';
import { KUBELET_SPEC } from '../../src/diagnosis/components/kubelet.ts';
import { diagnose } from '../../src/diagnosis/diagnose.ts';
import { addReading } from '../../src/diagnosis/history.ts';
import type { Reading } from '../../src/model/reading.ts';
import { EMPTY_SNAPSHOT, type Snapshot } from '../../src/model/snapshot.ts';
import { GIB, HOUR_MS } from '../../src/model/units.ts';
import { type SyntheticLeak, WEEK_START_MS, type Week } from './synthetic-week.ts';

export interface WeekResult {
  readonly leak: SyntheticLeak | null;
  /** From the onset of the leak, or the start of a healthy week, to the first `leak`. */
  readonly detectedAfterMs: number | null;
  readonly hours: number;
  readonly suspectHours: number;
  /** Hours with `leak` at severity `high` or above. */
  readonly urgentHours: number;
  /** Hours from the first `leak` on, and how many of them said `leak`. */
  readonly hoursSinceDetection: number;
  readonly leakHours: number;
}

/** A small node, half used, on which a false alarm would most easily be urgent. */
const NODE: Snapshot = {
  ...EMPTY_SNAPSHOT,
  memory: { availableBytes: GIB, workingSetBytes: GIB, pods: [], system: [] },
};

/** Stores each sweep as the bot does, and judges every hour from the metrics alone. */
export function judgeWeek({ readings, leak }: Week): WeekResult {
  const onsetMs = WEEK_START_MS + (leak?.onsetMs ?? 0);
  const counts = {
    hours: 0,
    suspectHours: 0,
    urgentHours: 0,
    hoursSinceDetection: 0,
    leakHours: 0,
  };
  let detectedAfterMs: number | null = null;
  let history: Reading[] = [];
  for (const reading of readings) {
    history = addReading(history, reading);
    if (reading.atMs % HOUR_MS !== 0 || reading.atMs < onsetMs) continue;
    const snapshot = { ...NODE, reading, observedAtMs: reading.atMs };
    const { verdict, severity } = diagnose({
      spec: KUBELET_SPEC,
      snapshot,
      history,
      catalogue: BUILT_IN_CATALOGUE,
    });
    counts.hours++;
    if (verdict === 'suspect') counts.suspectHours++;
    if (verdict === 'leak') {
      detectedAfterMs ??= reading.atMs - onsetMs;
      counts.leakHours++;
      if (severity !== 'low') counts.urgentHours++;
    }
    if (detectedAfterMs !== null) counts.hoursSinceDetection++;
  }
  return { leak, detectedAfterMs, ...counts };
}
