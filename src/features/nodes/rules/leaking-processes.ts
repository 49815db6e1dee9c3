import { causeOf } from '../../../core/node/cause.ts';
import type { NodeProcess, Restartable } from '../../../core/node/node-process.ts';
import { kubeletOf } from '../../../core/node/report.ts';
import type { Component } from '../../../core/node/target.ts';
import { worstFirst } from '../../../core/node/worst-first.ts';
import { isLeaking, type Leaking } from './causes.ts';
import type { Roster, TrackedNode } from './tracked-node.ts';

/** A kubelet or a runtime that leaks now, as the last verdict on its node has it. */
export interface LeakingProcess extends NodeProcess {
  readonly cause: string;
  readonly brief: Leaking;
}

/** Those with the soonest evictions come first. */
export function leakingProcesses(roster: Roster): LeakingProcess[] {
  const evictionOf = ({ brief }: LeakingProcess): number => brief.evictionAtMs ?? Number.MAX_VALUE;
  return [...roster.values()]
    .flatMap(leakingOn)
    .sort((a, b) => evictionOf(a) - evictionOf(b) || worstFirst(a.brief, b.brief));
}

export function leakingOn({ uid, brief, judged, contact }: TrackedNode): LeakingProcess[] {
  if (!judged || contact === 'in-transit') return [];
  const { atMs, processStartMs } = judged.reading;
  return brief.components.filter(isLeaking).flatMap((leaking) => {
    const component = restartableOf(leaking.component);
    if (component === null) return [];
    return {
      node: brief.node,
      uid,
      component,
      // Only the kubelet tells when it started. Any other process is at least as old as its verdict.
      processStartMs: leaking === kubeletOf(brief) ? (processStartMs ?? 0) : atMs,
      cause: causeOf(leaking.leak),
      brief: leaking,
    };
  });
}

/** Null for a component that the bot has no way to restart. */
export function restartableOf({ id }: Component): Restartable | null {
  return id === 'kubelet' || id === 'runtime' ? id : null;
}
