import type { Observation } from '../node/reading.ts';
import type { SignalName } from '../node/symptom.ts';
import type { ComponentSpec, Signal } from './components/spec.ts';
import { FULL_NODE_PODS } from './thresholds.ts';

/** Where a reading has each signal's value. */
export const READ: Readonly<Record<SignalName, (observation: Observation) => number | null>> = {
  heap: ({ liveHeapBytes }) => liveHeapBytes,
  goroutines: ({ goroutines }) => goroutines,
  fds: ({ openFds }) => openFds,
  rss: ({ rssBytes }) => rssBytes,
};

export function signalsOf(spec: ComponentSpec): Signal[] {
  return Object.values(spec.signals);
}

/** Whether the signal is in bytes, as opposed to a count of things. */
export function isMemory({ name }: Signal): boolean {
  return name === 'heap' || name === 'rss';
}

/** The work that a process has, in pods. */
export function loadOf(spec: ComponentSpec, { pods, containers }: Observation): number | null {
  if (pods === null) return containers;
  return pods + spec.load.extraContainer * Math.max(0, (containers ?? 0) - pods);
}

/** The most that a healthy process is expected to have. */
export function ceilingOf(norms: Pick<Signal, 'base' | 'perPod'>, load: number | null): number {
  return norms.base + norms.perPod * (load ?? FULL_NODE_PODS);
}
