import type { IncidentTables } from './records/tables.ts';
import { activeSnoozes, isMisdated, type Snooze, withClockCorrected } from './rules/snoozes.ts';

/** A cluster's active snoozes. A correction for the clock is saved, or it would start anew each time. */
export async function readSnoozes(
  table: IncidentTables['snoozes'],
  cluster: string,
  nowMs: number,
): Promise<Snooze[]> {
  const stored = await table.get(cluster);
  if (!stored?.some((snooze) => isMisdated(snooze, nowMs))) return activeSnoozes(stored, nowMs);
  return table.update(cluster, (current) => {
    const value = withClockCorrected(current ?? [], nowMs);
    return { value, result: activeSnoozes(value, nowMs) };
  });
}
