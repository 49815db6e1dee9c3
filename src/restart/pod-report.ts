import type { V1ContainerState, V1Pod } from '@kubernetes/client-node';
import { truncate } from '../model/units.ts';
import { GUARD_EXITS } from './restart-pod.ts';
import type { PodReport } from './observation.ts';

const REASON_BY_EXIT = new Map<number, string>([
  [GUARD_EXITS.late, "it started after its deadline, or the node's clock is ahead"],
  [GUARD_EXITS.otherProcess, 'the kubelet had been restarted already'],
  [GUARD_EXITS.noUnit, 'the node runs no such systemd unit; check `RESTART_UNIT`'],
  [127, '`nsenter` is not in the image, or the node lacks a program; check `RESTART_IMAGE`'],
]);

const blocked = (reason: string): PodReport => ({ kind: 'blocked', reason: truncate(reason, 300) });
const startFailed = (why: string): PodReport => ({
  kind: 'start-failed',
  reason: `it cannot start (${truncate(why, 300)})`,
});

/** Says `blocked` only where the status proves that the script restarted nothing. */
export function reportOn(pod: V1Pod | null): PodReport {
  if (!pod) return { kind: 'absent' };
  const { phase, reason, message, containerStatuses } = pod.status ?? {};
  const state = containerStatuses?.[0]?.state;
  if (state) return reportOnContainer(state, pod.spec?.containers[0]?.image);
  if (phase === 'Failed') return blocked(`the kubelet rejected it (${reason}: ${message})`);
  return { kind: phase === 'Running' || phase === 'Succeeded' ? 'ran' : 'pending' };
}

function reportOnContainer({ waiting, terminated }: V1ContainerState, image = ''): PodReport {
  if (waiting) {
    const { reason = '' } = waiting;
    if (/Image/.test(reason)) {
      return blocked(`the image \`${image}\` cannot be pulled; check \`RESTART_IMAGE\``);
    }
    return /Error/.test(reason) ? startFailed(reason) : { kind: 'pending' };
  }
  if (terminated?.reason === 'StartError') return startFailed(terminated.message ?? '');
  const reason = REASON_BY_EXIT.get(terminated?.exitCode ?? 0);
  return reason ? blocked(reason) : { kind: 'ran' };
}
