import type { NodeInfo } from '../../../../core/node/node.ts';
import { type Platform, platformOf } from '../../../../core/node/platform.ts';
import type { Problem } from '../../../../core/node/problem.ts';

type Support =
  | { readonly kind: 'plain' }
  | {
      readonly kind: 'shared';
      readonly name: string;
      readonly units: string;
      readonly alsoRestarts: string;
    }
  | { readonly kind: 'manual'; readonly cause: string; readonly next: string };

const SUPPORT: Readonly<Record<Platform, Support>> = {
  plain: { kind: 'plain' },
  k3s: {
    kind: 'shared',
    name: 'k3s',
    units: '`k3s-agent`, or `k3s` on a server',
    alsoRestarts: 'containerd and kube-proxy, and on a server the API server',
  },
  rke2: {
    kind: 'shared',
    name: 'RKE2',
    units: '`rke2-agent`, or `rke2-server` on a server',
    alsoRestarts: 'the RKE2 supervisor and containerd',
  },
  k0s: {
    kind: 'shared',
    name: 'k0s',
    units: '`k0sworker`, or `k0scontroller` on a combined node',
    alsoRestarts: 'the k0s supervisor and containerd, and on a combined node the control plane',
  },
  microk8s: {
    kind: 'shared',
    name: 'MicroK8s',
    units: '`snap.microk8s.daemon-kubelite`',
    alsoRestarts: 'kube-proxy, the API server, the scheduler and the controller manager',
  },
  talos: {
    kind: 'manual',
    cause: 'Talos has no systemd, so a pod cannot restart its kubelet.',
    next: 'Run `talosctl -n NODE_ADDRESS service kubelet restart`.',
  },
  bottlerocket: {
    kind: 'manual',
    cause: "Bottlerocket's SELinux policy keeps pods from managing the kubelet.",
    next: 'Drain and replace the node, or from the admin container run `sheltie systemctl restart kubelet`.',
  },
  autopilot: {
    kind: 'manual',
    cause: 'GKE Autopilot allows no privileged pods.',
    next: 'Cordon and drain the node, and Autopilot replaces it.',
  },
  fargate: {
    kind: 'manual',
    cause: 'On Fargate each pod has a node of its own, which no other pod can reach.',
    next: 'Delete the pod: its replacement gets a new kubelet.',
  },
  windows: {
    kind: 'manual',
    cause: 'The restart pod cannot run on Windows.',
    next: 'On the node, run `Restart-Service kubelet -Force`.',
  },
};

export function platformRefusal(node: NodeInfo, unit: string | null): Problem | null {
  const support = SUPPORT[platformOf(node)];
  if (support.kind === 'manual') {
    return { code: 'platform-manual', cause: support.cause, next: support.next };
  }
  if (support.kind === 'plain' || unit !== null) return null;
  return {
    code: 'platform-unit',
    cause: `On ${support.name} the kubelet has no unit of its own. Restarting it also restarts ${support.alsoRestarts}.`,
    next: `To accept that, an operator sets \`RESTART_UNIT\` to ${support.units}.`,
  };
}

export function platformWarning(node: NodeInfo): string | null {
  const support = SUPPORT[platformOf(node)];
  return support.kind === 'shared'
    ? `On ${support.name} this also restarts ${support.alsoRestarts}.`
    : null;
}
