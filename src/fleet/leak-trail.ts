import type { Reading } from '../cluster/reading.ts';
import type { Severity } from '../diagnosis/diagnosis.ts';
import { DAY_MS } from '../units.ts';
import { type Leaking, isLeaking } from './causes.ts';
import { type Standing, causeOf, worseOf } from './standing.ts';

const MIN_PATIENCE_MS = DAY_MS;
const MAX_PATIENCE_MS = 14 * DAY_MS;

/** A node's latest leak. It outlives the process, to tell a mere restart from a fix. */
export interface LeakTrail {
  readonly leakId: string;
  /** Several, if the leak was named more closely as evidence came in. */
  readonly causes: readonly string[];
  readonly peak: Severity;
  /** Whether the process that leaked is gone. */
  readonly restarted: boolean;
  /** How long the node must stay healthy, where no profile can prove a fix. */
  readonly patienceMs: number;
  readonly healthySinceMs: number | null;
  readonly fixedBy: 'proof' | 'time' | null;
}

export interface TrailStep {
  readonly standing: Standing;
  readonly reading: Reading;
  readonly isNewProcess: boolean;
  /** Whether a profile can prove that a kubelet lacks this leak. */
  readonly isProvable: (leakId: string) => boolean;
}

export function followTrail(before: LeakTrail | null, step: TrailStep): LeakTrail | null {
  const { standing, reading, isNewProcess, isProvable } = step;
  const trail = isNewProcess ? afterRestart(before) : before;
  if (isLeaking(standing)) return whileLeaking(trail, standing, reading);
  if (trail === null || trail.fixedBy !== null) return trail;
  if (standing.fix?.id === trail.leakId && standing.fix.status === 'verified') {
    return { ...trail, fixedBy: 'proof' };
  }
  if (standing.verdict !== 'healthy') return { ...trail, healthySinceMs: null };
  const healthySinceMs = trail.healthySinceMs ?? reading.atMs;
  const outlasted = reading.atMs - healthySinceMs >= trail.patienceMs && !isProvable(trail.leakId);
  return { ...trail, healthySinceMs, fixedBy: outlasted ? 'time' : null };
}

/** Every fresh kubelet looks healthy, so each restart sets the clock back. */
export function afterRestart(trail: LeakTrail | null): LeakTrail | null {
  return trail && { ...trail, restarted: true, healthySinceMs: null };
}

function whileLeaking(
  before: LeakTrail | null,
  { leak, severity }: Leaking,
  { atMs, processStartMs }: Reading,
): LeakTrail {
  const going = before && !before.restarted && before.fixedBy === null ? before : null;
  // Twice as long as the leak took to show.
  const patienceMs = Math.max(MIN_PATIENCE_MS, 2 * (atMs - (processStartMs ?? 0)));
  return {
    leakId: leak.id,
    causes: [...new Set([...(going?.causes ?? []), causeOf(leak)])],
    peak: worseOf(severity, going?.peak ?? 'none'),
    restarted: false,
    patienceMs: going?.patienceMs ?? Math.min(MAX_PATIENCE_MS, patienceMs),
    healthySinceMs: null,
    fixedBy: null,
  };
}
