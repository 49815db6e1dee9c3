// A form is one kind of line that a stock tool prints, and the measurements in it.
import type { HostMemory } from '../../../core/node/host-memory.ts';
import type { Holder } from '../../../core/node/node-cause.ts';
import type { NodeMemory } from '../../../core/node/node-memory.ts';
import type { PodIncident } from '../../../core/node/pod-incidents.ts';
import { KIB } from '../../../core/node/units.ts';
import { bytesPerUnit } from './sizes.ts';

export type Fields = Readonly<Record<string, string | undefined>>;

export interface Form {
  /** For a line whose words are one space apart. Its named groups are fields. */
  readonly line: RegExp;
  /** It starts a record, so the fields of earlier lines are forgotten. */
  readonly begins?: boolean;
  /** `own` are this line's fields. `all` has those of the lines above too, and the typed `command`. */
  readonly read?: (own: Fields, all: Fields) => Measured | null;
}

/** What is known of a node, as opposed to one of its processes. */
export interface NodeFacts {
  readonly atMs?: number | undefined;
  readonly host?: HostMemory;
  /** Units or programs. */
  readonly holders?: readonly Holder[] | undefined;
  readonly slab?: readonly Holder[];
  /** From `kubectl describe node`: conditions by their type, and fields as the Node has them. */
  readonly described?: Fields;
  readonly memory?: NodeMemory;
  readonly incidents?: readonly PodIncident[];
}

export interface Measured extends NodeFacts {
  /** Where the line itself says which node it is about. */
  readonly nodeName?: string | undefined;
  readonly process?: ProcessSize;
}

export interface ProcessSize {
  readonly program: string | undefined;
  readonly bytes: number;
  readonly pid?: string | undefined;
  /** Its systemd unit or its cgroup. */
  readonly unit?: string | undefined;
  readonly shareOfNode?: number;
  /** The figure is that of a whole cgroup, with its cache. */
  readonly isCgroup?: true;
  /** The name as `top` cut it short, if `program` is a guess from that. */
  readonly cutName?: string | undefined;
  readonly wasKilled?: true;
}

/** For a pattern: "39.6g", "1,3Gi" or "112640". */
export const SIZE = String.raw`\d{1,15}(?:[.,]\d{1,3})?(?:[BKMGTkmgt]i?)?`;

/** The kernel counts in pages, which are this large on all but a few ARM and POWER kernels. */
export const PAGE_BYTES = 4096;

/** A bare number counts kibibytes, as in `ps` and `/proc`. No size at all is NaN. */
export function bytesIn(size = '', bareBytes = KIB): number {
  const unitBytes = bytesPerUnit(size.replace(/^[\d.,]+/, '')) ?? bareBytes;
  return Math.round(Number.parseFloat(size.replace(',', '.')) * unitBytes);
}
