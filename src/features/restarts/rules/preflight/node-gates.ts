import { type Restartable, theProgram } from '../../../../core/node/node-process.ts';
import { isRuntimeDown, type NodeInfo, OPT_OUT_ANNOTATION } from '../../../../core/node/node.ts';
import type { Problem } from '../../../../core/node/problem.ts';
import type { RestartPolicy } from '../../../../platform/config/types.ts';
import { formatPercent } from '../../../../core/node/units.ts';
import { platformRefusal } from './platforms.ts';
import { runtimeDown, runtimeRefusal } from './runtime-gates.ts';

const CONTROL_PLANE_LABELS = [
  'node-role.kubernetes.io/control-plane',
  'node-role.kubernetes.io/controlplane',
  'node-role.kubernetes.io/master',
  'node.kubernetes.io/microk8s-controlplane',
];

interface DefaultRefusal {
  readonly code: RestartPolicy['RESTART_ALLOW'][number];
  readonly applies: (node: NodeInfo) => boolean;
  readonly cause: string;
}

const REFUSED_BY_DEFAULT: readonly DefaultRefusal[] = [
  {
    code: 'terminating',
    applies: (node) => node.leaving,
    cause: 'This node is being removed from the cluster.',
  },
  {
    code: 'not-ready',
    applies: (node) => !node.ready,
    cause: 'This node is not Ready, and a sick kubelet may never start the restart pod.',
  },
  {
    code: 'control-plane',
    applies: (node) => CONTROL_PLANE_LABELS.some((label) => label in node.labels),
    cause: 'This is a control-plane node.',
  },
  {
    code: 'control-plane',
    applies: (node) => 'node-role.kubernetes.io/etcd' in node.labels,
    cause: 'This node runs etcd, which is part of the control plane.',
  },
  {
    code: 'cordoned',
    applies: (node) => node.cordoned,
    cause: 'This node is cordoned, so someone may be working on it.',
  },
];

/** Why this node is not to be restarted, from the Node object alone. */
export function nodeRefusal(
  node: NodeInfo,
  policy: RestartPolicy,
  component: Restartable = 'kubelet',
): Problem | null {
  if (node.optedOutOfRestarts) {
    return {
      code: 'opted-out',
      cause: `This node has opted out of restarts with the annotation \`${OPT_OUT_ANNOTATION}\`.`,
      next: 'Ask whoever set it, or remove it.',
    };
  }
  const rule = REFUSED_BY_DEFAULT.find(
    ({ code, applies }) => applies(node) && !policy.RESTART_ALLOW.includes(code),
  );
  const byDefault = rule && {
    code: rule.code,
    cause: rule.cause,
    next: `Restart ${theProgram({ component })} by hand on the node, or have an operator add \`${rule.code}\` to \`RESTART_ALLOW\`.`,
  };
  return (
    (isRuntimeDown(node) ? runtimeDown(node) : null) ??
    (node.maintenance ? underMaintenance(node.maintenance) : null) ??
    (component === 'runtime' ? runtimeRefusal(node) : platformRefusal(node, policy.RESTART_UNIT)) ??
    byDefault ??
    pressureRefusal(node, component)
  );
}

export function underMaintenance(sign: string): Problem {
  return {
    code: 'under-maintenance',
    cause: `Something else is working on this node: ${sign}.`,
    next: 'Ask again when that is done.',
  };
}

/** Which pods are lost depends on a race as the kubelet starts (kubernetes#83612), so none is listed. */
function pressureRefusal(
  { diskPressure, pidPressure }: NodeInfo,
  component: Restartable,
): Problem | null {
  if (!diskPressure && !pidPressure) return null;
  const [condition, scarce] = diskPressure
    ? ['DiskPressure', 'disk space']
    : ['PIDPressure', 'process ids'];
  const harm =
    component === 'runtime'
      ? 'under which the kubelet rejects the restart pod'
      : 'and a kubelet that starts under it can evict every pod that is not critical';
  return {
    code: 'node-pressure',
    cause: `This node has ${condition}, ${harm}.`,
    next: `Free ${scarce} until the condition clears, or drain the node and restart ${theProgram({ component })} by hand.`,
  };
}

export function readyFloorRefusal(
  nodes: readonly NodeInfo[],
  policy: RestartPolicy,
): Problem | null {
  const ready = nodes.filter((node) => node.ready).length;
  if (ready / nodes.length >= policy.RESTART_MIN_READY) return null;
  return {
    code: 'ready-floor',
    cause: `Only ${ready} of the cluster's ${nodes.length} nodes are Ready, and restarts need ${formatPercent(policy.RESTART_MIN_READY)}.`,
    next: 'Bring the other nodes back first.',
  };
}
