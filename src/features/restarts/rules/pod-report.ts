import type { V1ContainerStateTerminated, V1Pod } from '@kubernetes/client-node';
import type { Restartable } from '../../../core/node/node-process.ts';
import { startTroubleOf } from '../../../platform/kube/node-pod.ts';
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

/** Says `blocked` only where the status proves that the script restarted nothing. */
export function reportOn(pod: V1Pod | null, component: Restartable = 'kubelet'): PodReport {
  if (!pod) return { kind: 'absent' };
  const trouble = startTroubleOf(pod);
  if (trouble) return trouble;
  const { phase, containerStatuses } = pod.status ?? {};
  const state = containerStatuses?.[0]?.state;
  if (state?.terminated) return reportOnExit(state.terminated, component);
  const hasRun = state ? !state.waiting : phase === 'Running' || phase === 'Succeeded';
  return { kind: hasRun ? 'ran' : 'pending' };
}

function reportOnExit(
  { exitCode, message = '' }: V1ContainerStateTerminated,
  component: Restartable,
): PodReport {
  const reason = REASON_BY_EXIT[component][exitCode];
  if (reason && exitCode === GUARD_EXITS.otherProcess) {
    return { kind: 'blocked', reason, isSuperseded: true };
  }
  if (reason) return { kind: 'blocked', reason };
  const [beforeMs = 0, afterMs = 0] = message.split(' ').map(Number);
  return exitCode === 0 && afterMs > beforeMs
    ? { kind: 'ran', newStartMs: afterMs }
    : { kind: 'ran' };
}
