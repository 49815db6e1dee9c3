import { formatBytes, formatCount, MIB } from '../units.ts';
import type { Observation } from './history.ts';

export type SignalName = 'heap' | 'goroutines' | 'fds' | 'rss';

/** A rise counts from the larger of an amount and a share of where it began. */
export interface Bar {
  readonly amount: number;
  readonly share: number;
}

/** A measure in which a leak shows, and what to expect of it. docs/verdicts.md has the reasons. */
export interface Signal {
  readonly name: SignalName;
  readonly label: string;
  readonly read: (observation: Observation) => number | null;
  readonly format: (value: number) => string;
  /** Generous: four or five times what a small pod costs. */
  readonly perPod: number;
  /** Generous too: the most that a kubelet without pods should have. */
  readonly base: number;
  /** For a rise over hours, and for one over days, in which cycles can be told apart. */
  readonly shortBar: Bar;
  readonly longBar: Bar;
}

export const HEAP: Signal = {
  name: 'heap',
  label: 'live heap',
  read: (observation) => observation.liveHeapBytes,
  format: formatBytes,
  perPod: MIB,
  base: 48 * MIB,
  shortBar: { amount: 16 * MIB, share: 0.6 },
  longBar: { amount: 8 * MIB, share: 0.15 },
};

export const GOROUTINES: Signal = {
  name: 'goroutines',
  label: 'goroutine count',
  read: (observation) => observation.goroutines,
  format: formatCount,
  perPod: 25,
  base: 500,
  shortBar: { amount: 200, share: 0.45 },
  longBar: { amount: 150, share: 0.2 },
};

const FDS: Signal = {
  name: 'fds',
  label: 'file descriptor count',
  read: (observation) => observation.openFds,
  format: formatCount,
  perPod: 4,
  base: 300,
  shortBar: { amount: 150, share: 1 },
  longBar: { amount: 100, share: 0.5 },
};

export const RSS: Signal = {
  name: 'rss',
  label: 'RSS',
  read: (observation) => observation.rssBytes,
  format: formatBytes,
  perPod: 3 * MIB,
  base: 250 * MIB,
  shortBar: { amount: 64 * MIB, share: 0.5 },
  longBar: { amount: 24 * MIB, share: 0.15 },
};

/** The more specific first: RSS follows each of the others. */
export const SIGNALS = [HEAP, GOROUTINES, FDS, RSS] as const;

/** Kubernetes's default limit, assumed where the number of pods is not known. */
export const FULL_NODE_PODS = 110;

/** Pods, with each container beyond one a pod counted as half a pod. */
export function loadOf({
  pods,
  containers,
}: Pick<Observation, 'pods' | 'containers'>): number | null {
  return pods === null ? containers : Math.max(pods, (pods + (containers ?? 0)) / 2);
}

/** The most that a healthy kubelet is expected to have. */
export function ceilingOf(signal: Signal, load: number | null): number {
  return signal.base + signal.perPod * (load ?? FULL_NODE_PODS);
}
