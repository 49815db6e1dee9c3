import * as z from 'zod';
import { SPECS } from '../../../core/diagnosis/components/components.ts';
import { withoutNorms } from '../../../core/diagnosis/components/spec.ts';
import { notMeasured } from '../../../core/diagnosis/no-verdict.ts';
import { CaseSchema } from '../../../core/node/case.ts';
import type { NodeInfo } from '../../../core/node/node.ts';
import type { Problem } from '../../../core/node/problem.ts';
import { isSameProcess, type Reading } from '../../../core/node/reading.ts';
import { type NodeBrief, NodeBriefSchema, statusOf } from '../../../core/node/report.ts';
import { isoTime, MINUTE_MS, SECOND_MS } from '../../../core/node/units.ts';
import { freed } from './follow-case.ts';
import { LastRoomSchema } from './last-room.ts';

/** All of a roster's entry but its readings, which the store packs. */
export const TrackedNodeSchema = z.object({
  uid: z.string(),
  /** That of the history which this was taken from. Of two writers, the higher one wins. */
  revision: z.number(),
  brief: NodeBriefSchema,
  cases: z.array(CaseSchema).readonly(),
  /** `in-transit` is a node that did not answer because it is joining or leaving. */
  contact: z.enum(['answered', 'silent', 'in-transit']),
  triedAtMs: z.number(),
  /** Whether its past has been asked of Prometheus. */
  backfilled: z.boolean(),
  /** The last attempt at an account of the node's memory. */
  surveyedAtMs: z.number().nullable(),
  /** The last survey that showed nothing worth an account. */
  glancedAtMs: z.number().optional(),
  /** The last survey that listed the node's pods. */
  listedAtMs: z.number().optional(),
  room: LastRoomSchema.optional(),
});

/** What every sweep reads and writes of a node. Its bulky `NodeHistory` is stored apart. */
export interface TrackedNode extends Readonly<z.infer<typeof TrackedNodeSchema>> {
  /** What the brief rests on; null for a node that has never answered. */
  readonly judged: NodeReading | null;
  /** Readings that are not in the history yet, oldest first. */
  readonly pending: readonly Reading[];
  /** The last attempt to profile the present process. */
  readonly profiled: NodeReading | null;
}

/** A kubelet's metrics, and whether its node was under memory pressure then. */
export interface NodeReading {
  readonly reading: Reading;
  readonly pressure: boolean | null;
}

/** Each node of a cluster by name. */
export type Roster = Map<string, TrackedNode>;

/** A node's name, and the UID that tells one machine of that name from the next. */
export type NodeIdentity = Pick<NodeInfo, 'name' | 'uid'>;

/** Without the nodes that are joining or leaving. */
export function briefsOf(nodes: Iterable<TrackedNode>): NodeBrief[] {
  return [...nodes].filter(({ contact }) => contact !== 'in-transit').map(({ brief }) => brief);
}

const NEVER_MEASURED = notMeasured(withoutNorms(SPECS.kubelet), '');

/** A new machine under an old name keeps the cases, since replacing it may have been the cure. */
export function trackedOf({ name, uid }: NodeIdentity, known: TrackedNode | null): TrackedNode {
  if (known?.uid === uid) return known;
  return {
    uid,
    revision: known?.revision ?? 0,
    brief: {
      cluster: '',
      node: name,
      observedAt: null,
      status: 'unknown',
      problems: [],
      cause: null,
      runtime: null,
      components: [{ ...NEVER_MEASURED, node: name }],
    },
    cases: (known?.cases ?? []).map(freed),
    contact: 'in-transit',
    triedAtMs: 0,
    judged: null,
    pending: [],
    profiled: null,
    backfilled: false,
    surveyedAtMs: null,
  };
}

/** A node as it stands after its whole cluster could not be read at `atMs`: like one that is silent. */
export function unreached(tracked: TrackedNode, problem: Problem, atMs: number): TrackedNode {
  const { brief, contact, triedAtMs } = tracked;
  if (contact !== 'answered' || triedAtMs > atMs) return tracked;
  const [kubelet, ...others] = brief.components;
  const silent = { ...tracked, contact: 'silent', triedAtMs: atMs } as const;
  if (kubelet.leak) return silent;
  const { node, version, upgradeTo } = kubelet;
  const summary = { kind: 'unmeasured', problem } as const;
  const observedAt = isoTime(atMs);
  const components = [
    { ...NEVER_MEASURED, node, observedAt, version, upgradeTo, summary },
    ...others,
  ] as const;
  const status = statusOf({ ...brief, components }, true);
  return { ...silent, brief: { ...brief, observedAt, status, components } };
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
