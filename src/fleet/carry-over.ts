import { isSameProcess } from '../cluster/reading.ts';
import type { Diagnosis, Forecast } from '../diagnosis/diagnosis.ts';
import { HOUR_MS, SECOND_MS } from '../units.ts';
import { worseOf } from './standing.ts';

export interface Finding {
  readonly diagnosis: Diagnosis;
  readonly atMs: number;
  readonly processStartMs: number | null;
  /** Whether the verdict rests on profiles, which metrics alone cannot overrule. */
  readonly fromProfiles: boolean;
  /** When profiles last cleared a kubelet that its metrics made suspect. */
  readonly clearedAtMs?: number;
}

/** Metrics cannot see what a profile did, so its findings hold until the next one or a restart. */
export function carryOver(before: Finding | null, fresh: Finding): Finding {
  if (!before || !isSameProcess(before.processStartMs, fresh.processStartMs)) return fresh;
  const [was, now] = [before.diagnosis, fresh.diagnosis];
  if (fresh.fromProfiles) {
    const cleared = was.verdict === 'suspect' && now.verdict === 'healthy';
    return cleared ? { ...fresh, clearedAtMs: fresh.atMs } : fresh;
  }
  if (!stillHolds(before, fresh)) {
    const fix = now.verdict === 'leak' ? now.fix : (now.fix ?? was.fix);
    return { ...fresh, clearedAtMs: before.clearedAtMs, diagnosis: { ...now, fix } };
  }
  const diagnosis = {
    ...was,
    observedAt: now.observedAt,
    rssBytes: now.rssBytes,
    pods: now.pods,
    severity: was.verdict === 'healthy' ? was.severity : worseOf(was.severity, now.severity),
    growth: now.growth ?? was.growth,
    forecast: now.forecast ?? countDown(was.forecast, fresh.atMs - before.atMs),
  };
  return { ...before, atMs: fresh.atMs, processStartMs: fresh.processStartMs, diagnosis };
}

function stillHolds(before: Finding, { diagnosis: { verdict }, atMs }: Finding): boolean {
  switch (before.diagnosis.verdict) {
    case 'leak':
      return before.fromProfiles;
    case 'suspect':
      return before.fromProfiles && verdict === 'healthy';
    default:
      // After that, the suspicion brings new profiles in the same sweep.
      return verdict === 'suspect' && atMs - (before.clearedAtMs ?? -Infinity) < HOUR_MS;
  }
}

function countDown(forecast: Forecast | null, passedMs: number): Forecast | null {
  const left = (seconds: number): number => Math.max(0, Math.round(seconds - passedMs / SECOND_MS));
  return (
    forecast && {
      ...forecast,
      earliestSeconds: left(forecast.earliestSeconds),
      latestSeconds: left(forecast.latestSeconds),
    }
  );
}
