import type { Restartable } from '../../../core/node/node-process.ts';
import type { Problem } from '../../../core/node/problem.ts';
import { DAY_MS, formatDuration, plural } from '../../../core/node/units.ts';
import { RESTARTS_OFF } from '../../../platform/access/access.ts';
import { describeBlockers } from '../../../platform/alertmanager/blockers.ts';
import type { Ledger, Loss } from './ledger.ts';
import { emergencyAdvice, type RestartTarget } from './restart-command.ts';
import { REQUEST_LABEL } from './restart-pod.ts';
import { holdsSlot, type Restart, type Wait } from './restart.ts';

/** Why this kind of program may not be restarted in the cluster at all. */
export function componentRefusal({ policy }: Ledger, component?: Restartable): Problem | null {
  if (component !== 'runtime' || policy.RESTART_RUNTIME) return null;
  return {
    code: 'runtime-restarts-off',
    cause: 'Restarts of the container runtime are off.',
    next: 'Restart it by hand on the node, or have an operator turn on `RESTART_RUNTIME`.',
  };
}

/** Why nothing new may be offered or approved in this cluster. */
export function clusterRefusal(ledger: Ledger): Problem | null {
  const { cluster, pause } = ledger.state;
  const paused = pause && {
    code: 'paused',
    cause: `Restarts in ${cluster} are paused.`,
    next: `An approver can allow them again with \`/kubelet-check resume ${cluster}\`.`,
  };
  return shutdownRefusal(ledger) ?? paused;
}

export function alertsRefusal({ state: { hold } }: Ledger): Problem | null {
  if (!hold) return null;
  return {
    code: 'alerts-firing',
    cause: `Restarts are on hold while ${describeBlockers(hold.blockers)}.`,
    next: 'They go on once Alertmanager shows no blocking alert.',
  };
}

/** Unlike a pause, these also end what was approved and is still waiting. */
export function shutdownRefusal({ state, policy }: Ledger): Problem | null {
  if (policy.RESTART_APPROVERS.length === 0) return RESTARTS_OFF;
  if (!state.halt) return null;
  const { cluster, halt } = state;
  const [why, look] =
    halt.node === null
      ? describeLoss(halt.loss)
      : [`the one on \`${halt.node}\` was not proven`, 'Look at that node'];
  return {
    code: 'halted',
    cause: `Restarts in ${cluster} are halted, since ${why}.`,
    next: `${look}. Then an approver can run \`/kubelet-check resume ${cluster}\`.`,
  };
}

function describeLoss(loss: Loss): [why: string, look: string] {
  switch (loss.kind) {
    case 'store':
      return [
        'the record of them was damaged or lost',
        `Make sure that no restart is under way: \`kubectl get pods -A -l ${REQUEST_LABEL}\``,
      ];
    case 'renamed':
      return [
        `the bot knew this cluster as \`${loss.from}\`, and kept the record of them under that name`,
        'Make sure that the bot serves this cluster under one name only',
      ];
    case 'cluster':
      return [
        "another cluster answers to that name now, or the bot's Lease in it is gone",
        'Make sure that the kubeconfig leads to the cluster that you mean',
      ];
  }
}

/** Why this node has been restarted too lately or too often. */
export function rateRefusal(
  ledger: Ledger,
  target: RestartTarget,
  emergency: boolean,
): Problem | null {
  const { RESTART_DAILY_CAP: cap, RESTART_COOLDOWN: cooldownMs } = ledger.policy;
  const agesMs = ledger.state.launches
    .filter((launch) => launch.node === target.node)
    .map(({ atMs }) => ledger.nowMs - atMs);
  const today = agesMs.filter((ageMs) => ageMs < DAY_MS);
  if (today.length >= cap) {
    return {
      code: 'daily-cap',
      cause: `This node has had ${plural(today.length, 'restart')} in 24 hours, which is the daily cap.`,
      next: `The next is allowed in ${formatDuration(DAY_MS - Math.max(...today))}. Restarts are not curing it: upgrade or replace the node.`,
    };
  }
  const lastMs = Math.max(0, Math.min(...agesMs));
  if (emergency || lastMs >= cooldownMs) return null;
  return {
    code: 'cooldown',
    cause: `This node had a restart ${formatDuration(lastMs)} ago, and its cooldown lasts ${formatDuration(cooldownMs - lastMs)} more.`,
    next: emergencyAdvice(ledger.state.cluster, target),
  };
}

/** So that a `resume` weeks later does not set off a restart that everyone has forgotten. */
export function lapseRefusal(
  { state, policy, nowMs }: Ledger,
  { consents }: Restart,
): Problem | null {
  const lapsed = (how: string, next: string): Problem => ({
    code: 'approval-lapsed',
    cause: `Restarts have been ${how} for over ${formatDuration(policy.RESTART_REQUEST_TTL)}, so the approval has lapsed.`,
    next,
  });
  const isLongAgo = (atMs: number): boolean => nowMs - atMs >= policy.RESTART_REQUEST_TTL;
  if (state.pause && isLongAgo(state.pause.atMs)) {
    return lapsed('paused', 'Ask again once they are resumed.');
  }
  if (state.hold && isLongAgo(Math.max(state.hold.sinceMs, consents.at(-1)?.atMs ?? 0))) {
    return lapsed('held for alerts', 'Ask again once Alertmanager shows no blocking alert.');
  }
  return null;
}

/** What holds a restart back for now. For one not yet approved: what would. */
export function waitOf(
  ledger: Ledger,
  restart: Pick<Restart, 'id' | 'emergency'> & { readonly node?: string },
): Wait | null {
  const { state, policy, nowMs, opensAtMs } = ledger;
  if (state.pause) return { kind: 'paused', by: state.pause.by };
  if (opensAtMs > nowMs && !restart.emergency) return { kind: 'window', opensAtMs };
  if (state.hold) return { kind: 'alerts', blockers: state.hold.blockers };
  const queue = state.restarts
    .filter((other) => other.state.kind === 'queued' && (opensAtMs <= nowMs || other.emergency))
    .toSorted((a, b) => turnOf(a) - turnOf(b));
  const position = queue.findIndex(({ id }) => id === restart.id);
  const ahead = [
    ...state.restarts.filter(holdsSlot),
    ...queue.slice(0, position < 0 ? undefined : position),
  ];
  // A node's kubelet and its runtime never restart together. And to be sure that a restart did harm
  // takes minutes, in which no other may do the same.
  const blocker =
    ahead.length >= policy.RESTART_CONCURRENCY
      ? ahead.at(-1)
      : ahead.find((other) => other.node === restart.node || isInTrouble(other));
  return blocker ? { kind: 'slot', behind: blocker.node } : null;
}

function isInTrouble({ state }: Restart): boolean {
  return state.kind === 'verifying' && state.troubleSinceMs !== null;
}

function turnOf({ emergency, consents }: Restart): number {
  return emergency ? 0 : (consents.at(-1)?.atMs ?? 0);
}
