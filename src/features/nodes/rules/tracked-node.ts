import type { NodeStatus } from '../../../core/node/node-status.ts';
import type { NodeInfo } from '../../../core/node/node.ts';
import { isSameProcess, type Reading } from '../../../core/node/reading.ts';
import { MINUTE_MS, SECOND_MS } from '../../../core/node/units.ts';
import { afterRestart, type LeakTrail } from './leak-trail.ts';
import type { OtherTrail } from './other-trails.ts';

/** What every sweep reads and writes of a node. Its bulky `NodeHistory` is stored apart. */
export interface TrackedNode {
  readonly uid: string;
  /** Counts the verdicts on the node. Of two writers, the one with the higher count wins. */
  readonly revision: number;
  readonly status: NodeStatus;
  /** `in-transit` is a node that did not answer because it is joining or leaving. */
  readonly contact: 'answered' | 'silent' | 'in-transit';
  readonly triedAtMs: number;
  /** What the status rests on; null for a node that has never answered. */
  readonly judged: Vitals | null;
  /** Readings that are not in the history yet, oldest first. */
  readonly pending: readonly Reading[];
  /** The last attempt to profile the present process. */
  readonly profiled: Vitals | null;
  /** Whether its past has been asked of Prometheus. */
  readonly backfilled: boolean;
  readonly trail: LeakTrail | null;
  /** The last attempt to read where the node's memory goes. */
  readonly surveyedAtMs: number | null;
  readonly otherTrails: readonly OtherTrail[];
}

export interface Vitals {
  readonly reading: Reading;
  readonly pressure: boolean | null;
}

/** Each node of a cluster by name. */
export type Roster = Map<string, TrackedNode>;

/** A node's name, and the UID that tells one machine of that name from the next. */
export type NodeIdentity = Pick<NodeInfo, 'name' | 'uid'>;

export function statusesOf(nodes: Iterable<Pick<TrackedNode, 'status' | 'contact'>>): NodeStatus[] {
  return [...nodes].filter(({ contact }) => contact !== 'in-transit').map((node) => node.status);
}

/** A new machine under an old name keeps the leak trail, since replacing it may have been the cure. */
export function trackedOf({ name, uid }: NodeIdentity, known: TrackedNode | null): TrackedNode {
  if (known?.uid === uid) return known;
  return {
    uid,
    revision: known?.revision ?? 0,
    status: {
      node: name,
      version: null,
      verdict: 'unknown',
      severity: 'none',
      summary: null,
      leak: null,
      fix: null,
      rssBytes: null,
      pods: null,
      growthBytesPerDay: null,
      evictionAtMs: null,
      previousLeak: null,
      unfixed: [],
      upgradeTo: null,
      runtime: null,
      problems: [],
      others: [],
    },
    contact: 'in-transit',
    triedAtMs: 0,
    judged: null,
    pending: [],
    profiled: null,
    backfilled: false,
    trail: afterRestart(known?.trail ?? null),
    surveyedAtMs: null,
    otherTrails: [],
  };
}

/** Ready comes a little before the serving certificate does, so a Ready node gets time too. */
const JOINING_MS = { ready: 2 * MINUTE_MS, notReady: 10 * MINUTE_MS };

/** A node that turned NotReady later than this after it was made has been Ready before. */
const FIRST_REPORT_MS = 30 * SECOND_MS;

/** Whether a node is silent only because it is joining or leaving. */
export function isInTransit(node: NodeInfo, hasAnswered: boolean, nowMs: number): boolean {
  if (node.leaving) return true;
  if (hasAnswered || node.createdAtMs === null) return false;
  if ((node.notReady?.sinceMs ?? 0) - node.createdAtMs > FIRST_REPORT_MS) return false;
  return nowMs - node.createdAtMs < (node.ready ? JOINING_MS.ready : JOINING_MS.notReady);
}

export function isNewProcess({ judged }: TrackedNode, reading: Reading): boolean {
  return judged !== null && !isSameProcess(judged.reading.processStartMs, reading.processStartMs);
}
