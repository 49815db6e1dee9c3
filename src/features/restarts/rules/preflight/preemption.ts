import type { V1Pod } from '@kubernetes/client-node';
import { isStatic } from './pods.ts';

/** Amounts by the resource's name. */
export type Amounts = ReadonlyMap<string, number>;

export interface Booking {
  readonly pod: V1Pod;
  readonly requests: Amounts;
}

const CRITICAL_PRIORITY = 2_000_000_000;

/**
 * The pods that a kubelet evicts for a critical pod that does not fit, as its `preemption.go`
 * chooses them. Null if the pod is not critical, or if no eviction would make room.
 */
export function victimsFor(
  pod: V1Pod,
  shortfall: Amounts,
  admitted: readonly Booking[],
): Booking[] | null {
  if (!isCritical(pod)) return null;
  const candidates = admitted.filter(
    (other) => !isCritical(other.pod) || priorityOf(other.pod) < priorityOf(pod),
  );
  if (less(shortfall, candidates).size > 0) return null;
  const inClass = (name: string): Booking[] => candidates.filter((each) => qosOf(each) === name);
  const [bestEffort, burstable] = [inClass('BestEffort'), inClass('Burstable')];
  // A class gives up only what the classes below it cannot.
  const high = closest(inClass('Guaranteed'), less(shortfall, [...bestEffort, ...burstable]));
  const middle = closest(burstable, less(shortfall, [...bestEffort, ...high]));
  return [...closest(bestEffort, less(shortfall, [...middle, ...high])), ...middle, ...high];
}

function priorityOf({ spec }: V1Pod): number {
  return spec?.priority ?? 0;
}

function isCritical(pod: V1Pod): boolean {
  return isStatic(pod) || priorityOf(pod) >= CRITICAL_PRIORITY;
}

function qosOf({ pod, requests }: Booking): string {
  const hasRequests = requests.has('cpu') || requests.has('memory');
  return pod.status?.qosClass ?? (hasRequests ? 'Burstable' : 'BestEffort');
}

/** What is still lacking once these pods have gone. */
function less(shortfall: Amounts, gone: readonly Booking[]): Amounts {
  const rest = [...shortfall].map(([name, amount]): [string, number] => [
    name,
    gone.reduce((left, { requests }) => left - (requests.get(name) ?? 0), amount),
  ]);
  return new Map(rest.filter(([, amount]) => amount > 0));
}

/** Takes the pod that leaves the least lacking, the smaller of two equals, until nothing lacks. */
function closest(candidates: readonly Booking[], shortfall: Amounts): Booking[] {
  if (shortfall.size === 0) return [];
  const distance = (booking: Booking): number =>
    [...less(shortfall, [booking])].reduce(
      (sum, [name, left]) => sum + (left / (shortfall.get(name) ?? left)) ** 2,
      0,
    );
  const by = (name: string, a: Booking, b: Booking): number =>
    (a.requests.get(name) ?? 0) - (b.requests.get(name) ?? 0);
  const [best, ...others] = candidates.toSorted(
    (a, b) => distance(a) - distance(b) || by('memory', a, b) || by('cpu', a, b),
  );
  return best ? [best, ...closest(others, less(shortfall, [best]))] : [];
}
