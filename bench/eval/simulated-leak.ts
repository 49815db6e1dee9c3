import { FORECAST, SEVERITY } from '../../src/core/diagnosis/thresholds.ts';
import { type TrackedNode, trackedOf } from '../../src/features/nodes/rules/tracked-node.ts';
import type { Diagnosis } from '../../src/core/node/diagnosis.ts';
import { toNodeStatus } from '../../src/core/node/node-status.ts';
import type { Reading } from '../../src/core/node/reading.ts';
import type { Snapshot } from '../../src/core/node/snapshot.ts';
import { DAY_MS, MIB } from '../../src/core/node/units.ts';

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
): { diagnosis: Diagnosis; snapshot: Snapshot; tracked: TrackedNode } {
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
    summary: { kind: 'stored', text: '' },
    evidence: [],
    advice: [],
    missing: [],
    leak: {
      id: CAUSE,
      symptom: { kind: 'stored', title: '' },
      cure: null,
      profile: null,
      bytes: (rssBytes - FRESH_RSS_BYTES) / 2,
    },
    rssBytes,
    growth: { bytesPerDay: bytesPerDay * misjudged },
    forecast: { earliestSeconds: expectedMs / (1 + FORECAST.minSpread) / 1000 },
    nodeMemory: { availableBytes: 0 },
    nodeProblems: [],
    others: [],
    previousLeak: null,
    unfixed: [],
  } as unknown as Diagnosis;
  const reading = { atMs: nowMs, processStartMs: startMs, rssBytes } as Reading;
  const tracked: TrackedNode = {
    ...trackedOf({ name: node, uid }, null),
    status: toNodeStatus(diagnosis, nowMs),
    contact: 'answered',
    judged: { reading, pressure: false },
  };
  return { diagnosis, snapshot: { reading } as Snapshot, tracked };
}
