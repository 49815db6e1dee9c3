import type { NodeProcess, Restartable } from '../../../core/node/node-process.ts';
import { causeOf, type NodeStatus, worstFirst } from '../../../core/node/node-status.ts';
import { isLeaking, type Leaking } from './causes.ts';
import type { Roster, TrackedNode } from './tracked-node.ts';

/** A kubelet or a runtime that leaks now, as the last verdict on its node has it. */
export interface LeakingProcess extends NodeProcess {
  readonly cause: string;
  readonly status: Leaking;
}

/** Those with the soonest evictions come first. */
export function leakingProcesses(roster: Roster): LeakingProcess[] {
  const evictionOf = ({ status }: LeakingProcess): number =>
    status.evictionAtMs ?? Number.MAX_VALUE;
  return [...roster.values()]
    .flatMap(leakingOn)
    .sort((a, b) => evictionOf(a) - evictionOf(b) || worstFirst(a.status, b.status));
}

export function leakingOn({ uid, status, judged, contact }: TrackedNode): LeakingProcess[] {
  if (!judged || contact === 'in-transit') return [];
  const { atMs, processStartMs } = judged.reading;
  const runtime = status.others.find(({ component }) => component.id === 'runtime');
  const found = (
    of: NodeStatus | undefined,
    component: Restartable,
    startMs: number,
  ): LeakingProcess[] =>
    of && isLeaking(of)
      ? [
          {
            node: status.node,
            uid,
            component,
            processStartMs: startMs,
            cause: causeOf(of.leak),
            status: of,
          },
        ]
      : [];
  return [...found(status, 'kubelet', processStartMs ?? 0), ...found(runtime, 'runtime', atMs)];
}
