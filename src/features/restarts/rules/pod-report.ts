import type { V1ContainerState, V1ContainerStateTerminated, V1Pod } from '@kubernetes/client-node';
import type { Restartable } from '../../../core/node/node-process.ts';
import { truncate } from '../../../core/node/units.ts';
import { GUARD_EXITS } from './host-scripts.ts';
import type { PodReport } from './observation.ts';

const LATE = "it started after its deadline, or the node's clock is ahead";

const REASON_BY_EXIT: Readonly<Record<Restartable, Readonly<Record<number, string>>>> = {
  kubelet: {
    [GUARD_EXITS.late]: LATE,
    [GUARD_EXITS.otherProcess]: 'the kubelet had been restarted already',
    [GUARD_EXITS.noUnit]: 'the node runs no such systemd unit; check `RESTART_UNIT`',
    127: '`nsenter` is not in the image, or the node lacks a program; check `RESTART_IMAGE`',
  },
  runtime: {
    [GUARD_EXITS.late]: LATE,
    [GUARD_EXITS.otherProcess]: 'containerd had been restarted already',
    [GUARD_EXITS.noUnit]: 'the node runs no systemd unit named `containerd`',
    [GUARD_EXITS.killsContainers]:
      "containerd's unit lacks `KillMode=process`, so a restart would kill every container",
    [GUARD_EXITS.hasDependents]:
      'another service would restart with it; see `systemctl list-dependencies --reverse containerd`',
    127: '`sh` or `nsenter` is not in the image, or the node lacks a program; check `RESTART_IMAGE`',
  },
};

const blocked = (reason: string): PodReport => ({ kind: 'blocked', reason: truncate(reason, 300) });
const startFailed = (why: string): PodReport => ({
  kind: 'start-failed',
  reason: `it cannot start (${truncate(why, 300)})`,
});

/** Says `blocked` only where the status proves that the script restarted nothing. */
export function reportOn(pod: V1Pod | null, component: Restartable = 'kubelet'): PodReport {
  if (!pod) return { kind: 'absent' };
  const { phase, reason, message, containerStatuses } = pod.status ?? {};
  const state = containerStatuses?.[0]?.state;
  if (state) return reportOnContainer(state, component, pod.spec?.containers[0]?.image);
  if (phase === 'Failed') return blocked(`the kubelet rejected it (${reason}: ${message})`);
  return { kind: phase === 'Running' || phase === 'Succeeded' ? 'ran' : 'pending' };
}

function reportOnContainer(
  { waiting, terminated }: V1ContainerState,
  component: Restartable,
  image = '',
): PodReport {
  if (waiting) {
    const { reason = '' } = waiting;
    if (/Image/.test(reason)) {
      return blocked(`the image \`${image}\` cannot be pulled; check \`RESTART_IMAGE\``);
    }
    return /Error/.test(reason) ? startFailed(reason) : { kind: 'pending' };
  }
  if (terminated?.reason === 'StartError') return startFailed(terminated.message ?? '');
  return terminated ? reportOnExit(terminated, component) : { kind: 'ran' };
}

function reportOnExit(
  { exitCode, message = '' }: V1ContainerStateTerminated,
  component: Restartable,
): PodReport {
  const reason = REASON_BY_EXIT[component][exitCode];
  if (reason && exitCode === GUARD_EXITS.otherProcess) {
    return { kind: 'blocked', reason, isSuperseded: true };
  }
  if (reason) return blocked(reason);
  const [beforeMs = 0, afterMs = 0] = message.split(' ').map(Number);
  return exitCode === 0 && afterMs > beforeMs
    ? { kind: 'ran', newStartMs: afterMs }
    : { kind: 'ran' };
}
