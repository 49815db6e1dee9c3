import type { V1Pod } from '@kubernetes/client-node';
import { KIB, SECOND_MS } from '../../core/node/units.ts';
import type { PartialPod } from './node-spec.ts';
import type { ReplayedNode } from './replayed-node.ts';

// The Kubernetes objects of a replayed node.

export function labelsOf({ spec, recording }: ReplayedNode): Record<string, string> {
  return {
    ...recording.node.metadata?.labels,
    'kubernetes.io/hostname': spec.name,
    ...spec.labels,
  };
}

export function nodeObject(node: ReplayedNode): object {
  const { spec } = node;
  const recorded = (node.whole ?? node.recording).node.status ?? {};
  const pressure = node.whole?.node.status?.conditions?.find(
    ({ type }) => type === 'MemoryPressure',
  );
  const memory = spec.capacityBytes ? { memory: `${Math.round(spec.capacityBytes / KIB)}Ki` } : {};
  const condition = (type: string, holds: boolean): object => ({
    type,
    status: spec.ready === false ? 'Unknown' : holds ? 'True' : 'False',
    lastHeartbeatTime: new Date(node.stoppedAtMs ?? node.clock.nowMs()),
    lastTransitionTime: new Date(node.stoppedAtMs ?? node.createdAtMs),
  });
  return {
    kind: 'Node',
    apiVersion: 'v1',
    metadata: {
      name: spec.name,
      uid: node.uid,
      creationTimestamp: new Date(node.createdAtMs),
      labels: labelsOf(node),
      annotations: spec.annotations,
    },
    spec: {
      unschedulable: spec.cordoned,
      taints: spec.taints ?? node.whole?.node.spec?.taints,
      providerID: spec.providerId,
    },
    status: {
      capacity: { ...recorded.capacity, ...memory },
      allocatable: { ...recorded.allocatable, ...memory },
      conditions: [
        pressure ?? condition('MemoryPressure', spec.memoryPressure === true),
        condition('DiskPressure', spec.diskPressure === true),
        condition('PIDPressure', spec.pidPressure === true),
        {
          ...condition('Ready', spec.notReadyBecause === undefined),
          message: spec.notReadyBecause,
        },
      ],
      // With no `daemonEndpoints` the bot has no port for this address, so it can never dial it.
      addresses: [
        { type: 'InternalIP', address: node.address },
        { type: 'Hostname', address: spec.name },
      ],
      nodeInfo: {
        ...(recorded.nodeInfo as object),
        kubeletVersion: node.version,
        osImage: spec.osImage ?? recorded.nodeInfo?.osImage,
        operatingSystem: spec.operatingSystem ?? 'linux',
      },
    },
  };
}

export function leaseObject(node: ReplayedNode): object {
  const { name } = node.spec;
  // A real kubelet renews every 10 s; renewing at each read spares tests that wait.
  const renewedMs = node.stoppedAtMs === null ? node.clock.nowMs() : node.stoppedAtMs - SECOND_MS;
  return {
    kind: 'Lease',
    apiVersion: 'coordination.k8s.io/v1',
    metadata: { name, namespace: 'kube-node-lease' },
    spec: {
      holderIdentity: name,
      leaseDurationSeconds: 40,
      renewTime: new Date(renewedMs).toISOString().replace('Z', '000Z'),
    },
  };
}

export function workloadPods(node: ReplayedNode): V1Pod[] {
  if (node.whole) return node.whole.pods;
  const pods: readonly PartialPod[] =
    node.spec.pods ?? node.podStats().map(({ podRef }) => ({ metadata: podRef }));
  return pods.map(({ metadata, spec, status }, index) => ({
    kind: 'Pod',
    apiVersion: 'v1',
    metadata: {
      name: `pod-${index}`,
      namespace: 'default',
      uid: `${node.uid}-${metadata?.name ?? index}`,
      ...metadata,
    },
    spec: { nodeName: node.spec.name, containers: [{ name: 'main', image: 'busybox' }], ...spec },
    status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }], ...status },
  }));
}
