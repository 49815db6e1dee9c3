import { RUNTIME_NAME } from '../../../../core/node/node-process.ts';
import type { NodeInfo } from '../../../../core/node/node.ts';
import { type Platform, platformOf } from '../../../../core/node/platform.ts';
import type { Problem } from '../../../../core/node/problem.ts';

const BY_HAND = 'On the node, run `systemctl restart containerd`.';

const embedded = (name: string, unit: string): Omit<Problem, 'code'> => ({
  cause: `On ${name} containerd has no unit of its own: it restarts with the kubelet.`,
  next: `Restart \`${unit}\` on the node, or ask for a restart of the kubelet.`,
});

const replaceNode = (cause: string): Omit<Problem, 'code'> => ({
  cause,
  next: 'Drain and replace the node.',
});

const NOT_FROM_A_POD: Readonly<Record<Exclude<Platform, 'plain'>, Omit<Problem, 'code'>>> = {
  k3s: embedded('k3s', 'k3s-agent'),
  rke2: embedded('RKE2', 'rke2-agent'),
  k0s: embedded('k0s', 'k0sworker'),
  microk8s: {
    cause: 'On MicroK8s containerd is a service of the snap.',
    next: 'On the node, run `systemctl restart snap.microk8s.daemon-containerd`.',
  },
  bottlerocket: replaceNode(
    'On Bottlerocket pods may not manage services, and the kubelet goes down with containerd.',
  ),
  talos: replaceNode('Talos has no systemd, so a pod cannot restart its containerd.'),
  autopilot: replaceNode('GKE Autopilot allows no privileged pods.'),
  windows: replaceNode('The restart pod cannot run on Windows.'),
  fargate: {
    cause: 'On Fargate each pod has a node of its own, which no other pod can reach.',
    next: 'Delete the pod: its replacement gets a new node.',
  },
};

/** Why this node's runtime cannot be restarted from a pod. */
export function runtimeRefusal(node: NodeInfo): Problem | null {
  const platform = platformOf(node);
  if (platform !== 'plain') return { code: 'platform-manual', ...NOT_FROM_A_POD[platform] };
  const name = node.runtime?.name;
  if (name === RUNTIME_NAME) return null;
  return {
    code: 'other-runtime',
    cause: `The bot restarts only containerd, and this node ${name ? `runs \`${name}\`` : 'does not name its runtime'}.`,
    next:
      name === 'cri-o'
        ? 'Drain the node and run `systemctl restart crio` on it. That can restart the kubelet too.'
        : 'Drain the node, and restart its runtime by hand.',
  };
}

/** No setting overrides this one, since the restart pod needs the runtime like any other. */
export function runtimeDown(node: NodeInfo): Problem {
  const name = node.runtime?.name ?? 'The container runtime';
  const isPlain = name === RUNTIME_NAME && platformOf(node) === 'plain';
  return {
    code: 'runtime-down',
    cause: `${name} is not answering, so no pod can start here, and restarting the kubelet would not help.`,
    next: isPlain ? BY_HAND : 'Restart the runtime on the node, or replace the node.',
  };
}
