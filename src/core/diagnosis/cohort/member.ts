import type { Leak } from '../../node/diagnosis.ts';
import type { NodeInfo } from '../../node/node.ts';
import type { Observation, Reading } from '../../node/reading.ts';
import type { SignalName } from '../../node/symptom.ts';
import { DAY_MS } from '../../node/units.ts';
import type { ComponentSpec } from '../components/spec.ts';
import { READ, loadOf } from '../signals.ts';

/** One node of a cluster, as a sweep or a scan has just read it. */
export interface Member {
  readonly version: string | null;
  readonly pool: string;
  readonly reading: Reading;
  /** Its latest verdict's, if any. */
  readonly leak: Leak | null;
}

/** What a leak grows with: each day of a process's life, or each pod sync. */
export type Exposure = 'days' | 'syncs';

/** One signal of one process. */
export interface Sample extends Readonly<Record<Exposure, number>> {
  readonly pool: string;
  readonly load: number | null;
  readonly value: number;
}

/** Null without the signal or the process's start. Syncs that were not counted are NaN. */
export function sampleOf(
  spec: ComponentSpec,
  signal: SignalName,
  { pool, reading }: { readonly pool: string; readonly reading: Observation },
): Sample | null {
  const value = READ[signal](reading);
  const ageMs = reading.atMs - (reading.processStartMs ?? Infinity);
  if (value === null || ageMs <= 0) return null;
  const syncs = reading.podSyncs ?? Number.NaN;
  return { pool, load: loadOf(spec, reading), value, days: ageMs / DAY_MS, syncs };
}

/** Such as `karpenter.sh/nodepool`, `eks.amazonaws.com/nodegroup` and `kops.k8s.io/instancegroup`. */
const POOL_LABEL =
  /(pool|(node|instance)-?group)(-name|-id)?$|instance-type$|^node-role\.kubernetes\.io\//i;
const MAX_POOL_LENGTH = 300;

/** The same for nodes of one pool, role and size, and so for those that may be compared. */
export function poolOf(node: NodeInfo | null): string {
  if (!node) return '';
  // Machines of one type differ by a few pages.
  const size = Math.round(2 * Math.log2(node.capacityBytes ?? 1));
  return [size, node.operatingSystem, ...poolLabelsOf(node)].join().slice(0, MAX_POOL_LENGTH);
}

export function poolLabelsOf({ labels }: NodeInfo): string[] {
  return Object.keys(labels)
    .filter((key) => POOL_LABEL.test(key))
    .sort()
    .map((key) => labels[key] || key);
}
