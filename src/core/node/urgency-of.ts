import type { Severity } from './diagnosis.ts';
import { type NodeStatus, troubledFirst, worseOf } from './node-status.ts';

/** What someone who is woken needs before they unlock their phone. */
export interface Urgency {
  readonly severity: Severity;
  /** The worst node, and how many more there are. */
  readonly node: string;
  readonly more: number;
  /** Until pods are evicted there. Null without a forecast. */
  readonly leftMs: number | null;
}

/** Of whole nodes, with their problems and every component. Null for none. */
export function urgencyOf(statuses: readonly NodeStatus[], nowMs: number): Urgency | null {
  const [worst] = statuses.toSorted(troubledFirst);
  if (!worst) return null;
  const parts = [worst, ...worst.others];
  const isEvicting = worst.problems.some(({ code }) => code === 'memory-pressure');
  const times = parts.flatMap(({ evictionAtMs }) => evictionAtMs ?? []);
  const forecastMs = times.length > 0 ? Math.min(...times) - nowMs : null;
  return {
    severity: [...parts, ...worst.problems].map(({ severity }) => severity).reduce(worseOf),
    node: worst.node,
    more: statuses.length - 1,
    leftMs: isEvicting ? 0 : forecastMs,
  };
}
