import { type StandingWish } from '../../src/features/restarts/rules/standing/standing-approval.ts';
import { FORECAST, SEVERITY } from '../../src/core/diagnosis/thresholds.ts';
import type { Diagnosis } from '../../src/core/node/diagnosis.ts';
import type { Reading } from '../../src/core/node/reading.ts';
import { type NodeReport, withoutReasons, withStatus } from '../../src/core/node/report.ts';
import type { Snapshot } from '../../src/core/node/snapshot.ts';
import { DAY_MS, MIB } from '../../src/core/node/units.ts';
import { type TrackedNode, trackedOf } from '../../src/features/nodes/rules/tracked-node.ts';

export const CAUSE = 'pod-sync-context';
export const FRESH_RSS_BYTES = 110 * MIB;

/** A kubelet that leaks at a steady rate. */
export interface SimulatedLeak {
  readonly node: string;
  readonly uid: string;
  readonly startMs: number;
  readonly bytesPerDay: number;
  /** From its start to evictions. */
  readonly cycleMs: number;
  /** The measured rate over the true one. */
  readonly misjudged: number;
}

export function rssOf({ startMs, bytesPerDay }: SimulatedLeak, nowMs: number): number {
  return FRESH_RSS_BYTES + (bytesPerDay * (nowMs - startMs)) / DAY_MS;
}

/** What a check would find, with the classifier's own margins, and only the fields that restarts read. */
export function verdictOn(
  leak: SimulatedLeak,
  nowMs: number,
): { report: NodeReport; snapshot: Snapshot; tracked: TrackedNode } {
  const { node, uid, startMs, bytesPerDay, cycleMs, misjudged } = leak;
  const rssBytes = rssOf(leak, nowMs);
  const expectedMs = Math.max(0, startMs + cycleMs - nowMs) / misjudged;
  const diagnosis = {
    node,
    observedAt: new Date(nowMs).toISOString(),
    version: null,
    verdict: 'leak',
    severity: expectedMs < SEVERITY.critical.evictionWithinMs ? 'critical' : 'high',
    component: { id: 'kubelet', noun: 'kubelet' },
    summary: { kind: 'quoted', text: '' },
    evidence: [],
    advice: [],
    missing: [],
    leak: {
      id: CAUSE,
      symptom: { kind: 'quoted', title: '' },
      cure: null,
      profile: null,
      bytes: (rssBytes - FRESH_RSS_BYTES) / 2,
    },
    rssBytes,
    growth: { bytesPerDay: bytesPerDay * misjudged },
    forecast: { earliestSeconds: expectedMs / (1 + FORECAST.minSpread) / 1000 },
    evictionAtMs: Math.round(nowMs + expectedMs / (1 + FORECAST.minSpread)),
    previousLeak: null,
  } as unknown as Diagnosis;
  const blank = trackedOf({ name: node, uid }, null);
  const { observedAt } = diagnosis;
  const report = withStatus({
    ...withoutReasons(blank.brief),
    observedAt,
    components: [diagnosis],
  });
  const reading = { atMs: nowMs, processStartMs: startMs, rssBytes } as Reading;
  const tracked: TrackedNode = {
    ...blank,
    brief: report,
    contact: 'answered',
    judged: { reading, pressure: false },
  };
  return { report, snapshot: { reading } as Snapshot, tracked };
}

/** A standing approval for the simulated leak. */
export function standingWish(
  nodes: number,
  untilMs: number,
  selector: string | null = null,
): StandingWish {
  const plan = {
    nodes: 0,
    restarts: 0,
    firstDueAtMs: null,
    shortfalls: [],
    length: 0,
    entries: [],
  };
  return {
    cause: CAUSE,
    title: '',
    component: 'kubelet',
    selector,
    untilMs,
    nodes,
    leftOut: [],
    unforeseen: 0,
    plan,
  };
}
