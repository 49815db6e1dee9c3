import type { Leak, Severity } from '../../../core/node/diagnosis.ts';
import { causeOf, type NodeStatus, worseOf } from '../../../core/node/node-status.ts';
import type { Reading } from '../../../core/node/reading.ts';
import { DAY_MS } from '../../../core/node/units.ts';
import { isLeaking, type Leaking } from './causes.ts';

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
  /** When a restart of the leaking process was last seen. A replaced machine is no restart. */
  readonly restartedAtMs?: number;
  /** How long the node must stay healthy, where no profile can prove a fix. */
  readonly patienceMs: number;
  readonly healthySinceMs: number | null;
  readonly fixedBy: 'proof' | 'time' | null;
  /** The last that was seen of the leak. Absent in a trail of release c082136, and of other components. */
  readonly last?: LastSeen;
  /** The leak has been back within minutes of a restart. */
  readonly restartFails?: boolean;
}

export interface LastSeen {
  readonly leak: Leak;
  readonly version: string | null;
  readonly rssBytes: number;
  readonly goroutines: number | null;
  readonly uptimeMs: number | null;
  readonly bytesPerDay: number | null;
  /** The RSS at which the node would evict pods, where its room is known. */
  readonly evictionRssBytes: number | null;
}

export interface TrailStep {
  readonly status: NodeStatus;
  readonly reading: Pick<Reading, 'atMs' | 'processStartMs'>;
  readonly isNewProcess: boolean;
  /** The last verdict is so old that the clock may have jumped. Such time proves no fix. */
  readonly isAfterGap?: boolean;
  /** Whether a profile can prove that a kubelet lacks this leak. */
  readonly isProvable: (leakId: string) => boolean;
}

export function followTrail(before: LeakTrail | null, step: TrailStep): LeakTrail | null {
  const { status, reading, isNewProcess, isAfterGap, isProvable } = step;
  const trail = isNewProcess ? afterRestart(withRestartTime(before, reading)) : before;
  if (isLeaking(status)) return whileLeaking(trail, status, reading);
  if (trail === null || trail.fixedBy !== null) return trail;
  if (status.fix?.id === trail.leakId && status.fix.status === 'verified') {
    return { ...trail, fixedBy: 'proof' };
  }
  if (status.verdict !== 'healthy') return { ...trail, healthySinceMs: null };
  const healthySinceMs = (isAfterGap ? null : trail.healthySinceMs) ?? reading.atMs;
  const outlasted = reading.atMs - healthySinceMs >= trail.patienceMs && !isProvable(trail.leakId);
  return { ...trail, healthySinceMs, fixedBy: outlasted ? 'time' : null };
}

/** Every fresh process looks healthy, so the time that it must stay so starts anew at a restart. */
export function afterRestart(trail: LeakTrail | null): LeakTrail | null {
  return trail && { ...trail, restarted: true, healthySinceMs: null };
}

function withRestartTime(
  trail: LeakTrail | null,
  { atMs }: TrailStep['reading'],
): LeakTrail | null {
  return trail && !trail.restarted ? { ...trail, restartedAtMs: atMs } : trail;
}

function whileLeaking(
  before: LeakTrail | null,
  { leak, severity }: Leaking,
  { atMs, processStartMs }: TrailStep['reading'],
): LeakTrail {
  const going = before && !before.restarted && before.fixedBy === null ? before : null;
  // Twice as long as the leak took to show.
  const patienceMs = Math.max(MIN_PATIENCE_MS, 2 * (atMs - (processStartMs ?? 0)));
  return {
    leakId: leak.id,
    causes: [...new Set([...(going?.causes ?? []), causeOf(leak)])],
    peak: worseOf(severity, going?.peak ?? 'none'),
    restarted: false,
    restartedAtMs: before?.restartedAtMs,
    patienceMs: going?.patienceMs ?? Math.min(MAX_PATIENCE_MS, patienceMs),
    healthySinceMs: null,
    fixedBy: null,
  };
}
