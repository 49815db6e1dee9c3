import type { NodeInfo } from './node.ts';

/** `plain` is any Linux node whose kubelet is a systemd unit of its own: kubeadm, EKS, AKS, GKE… */
export type Platform =
  | 'plain'
  | 'k3s'
  | 'rke2'
  | 'k0s'
  | 'microk8s'
  | 'talos'
  | 'bottlerocket'
  | 'autopilot'
  | 'fargate'
  | 'windows';

type Signs = Pick<NodeInfo, 'name' | 'labels' | 'kubeletVersion' | 'osImage' | 'operatingSystem'>;

const computeType = (node: Signs): string | undefined =>
  node.labels['eks.amazonaws.com/compute-type'];

// The operating system comes first: it limits what a pod can do, whatever runs on it.
const SIGNS: readonly (readonly [Platform, (node: Signs) => boolean])[] = [
  ['windows', (node) => node.operatingSystem === 'windows'],
  ['fargate', (node) => computeType(node) === 'fargate'],
  ['bottlerocket', (node) => /bottlerocket/i.test(node.osImage) || computeType(node) === 'auto'],
  ['talos', (node) => /talos/i.test(node.osImage)],
  ['autopilot', (node) => node.name.startsWith('gk3-')],
  ['microk8s', (node) => 'microk8s.io/cluster' in node.labels],
];

export function platformOf(node: Signs): Platform {
  return SIGNS.find(([, matches]) => matches(node))?.[0] ?? platformOfVersion(node.kubeletVersion);
}

/** For when only the version is known, as with a saved metrics file. */
export function platformOfVersion(kubeletVersion: string | null): Platform {
  const suffixed = ['k3s', 'rke2', 'k0s'] as const;
  return suffixed.find((name) => kubeletVersion?.includes(`+${name}`)) ?? 'plain';
}
