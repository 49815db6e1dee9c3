import type { LeakTrail } from './leak-trail.ts';
import type { PackedReading } from './packed-reading.ts';
import type { Standing } from './standing.ts';

/** What every sweep reads and writes of a node. Its history and baseline are stored apart. */
export interface Tracked {
  readonly uid: string;
  readonly standing: Standing;
  /** `in-transit` is a node that did not answer because it is joining or leaving. */
  readonly contact: 'answered' | 'silent' | 'in-transit';
  readonly triedAtMs: number;
  /** What the standing rests on; null for a node that has never answered. */
  readonly judged: Vitals | null;
  /** Readings that are not in the history yet, oldest first. */
  readonly pending: readonly PackedReading[];
  /** The last attempt to profile the present process. */
  readonly profiled: Vitals | null;
  readonly backfilled: boolean;
  readonly trail: LeakTrail | null;
}

export interface Vitals {
  readonly reading: PackedReading;
  readonly pressure: boolean | null;
}

/** Each node of a cluster by name. */
export type Roster = Map<string, Tracked>;

export function standingsOf(nodes: Iterable<Tracked>): Standing[] {
  return [...nodes].filter(({ contact }) => contact !== 'in-transit').map((node) => node.standing);
}
