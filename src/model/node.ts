import type { V1Node } from '@kubernetes/client-node';
import { parseQuantity } from './quantity.ts';
import type { ComponentId } from './target.ts';

/** What the bot uses of a Node: small enough to hold 5,000 of. */
export interface NodeInfo {
  readonly name: string;
  readonly uid: string;
  readonly createdAtMs: number | null;
  readonly labels: Readonly<Record<string, string>>;
  readonly addresses: readonly string[];
  readonly kubeletVersion: string | null;
  readonly osImage: string;
  readonly operatingSystem: string;
  readonly capacityBytes: number | null;
  readonly allocatable: Readonly<Record<string, string>>;
  readonly taints: readonly Taint[];
  readonly ready: boolean;
  /** Null when the kubelet has stopped reporting it. */
  readonly memoryPressure: boolean | null;
  readonly diskPressure: boolean;
  readonly pidPressure: boolean;
  readonly cordoned: boolean;
  /** Being deleted, scaled down or reclaimed. */
  readonly leaving: boolean;
  readonly optedOutOfRestarts: boolean;
}

export interface Taint {
  readonly key: string;
  readonly value: string;
  readonly effect: string;
}

export const OPT_OUT_ANNOTATION = 'kubelet-check/no-restart';

const LEAVING_TAINTS = new Set([
  'ToBeDeletedByClusterAutoscaler',
  'karpenter.sh/disrupted',
  'karpenter.sh/disruption',
  'cloud.google.com/impending-node-termination',
  'aws-node-termination-handler/spot-itn',
  'node.cloudprovider.kubernetes.io/shutdown',
  'node.kubernetes.io/out-of-service',
]);

export function toNodeInfo({ metadata = {}, spec = {}, status = {} }: V1Node): NodeInfo {
  const taints = (spec.taints ?? []).map(({ key, value = '', effect }) => ({ key, value, effect }));
  const optOut = metadata.annotations?.[OPT_OUT_ANNOTATION];
  return {
    name: metadata.name ?? '',
    uid: metadata.uid ?? '',
    createdAtMs: metadata.creationTimestamp ? new Date(metadata.creationTimestamp).getTime() : null,
    labels: metadata.labels ?? {},
    taints,
    cordoned: spec.unschedulable === true,
    leaving: !!metadata.deletionTimestamp || taints.some(({ key }) => LEAVING_TAINTS.has(key)),
    // Any value but "false" opts out, so that a typo errs on the safe side.
    optedOutOfRestarts: optOut !== undefined && optOut !== 'false',
    ...fromStatus(status),
    ...fromSystemInfo(status.nodeInfo ?? {}),
  };
}

type Status = NonNullable<V1Node['status']>;

function fromStatus(
  status: Status,
): Pick<
  NodeInfo,
  'addresses' | 'capacityBytes' | 'allocatable' | 'ready' | `${'memory' | 'disk' | 'pid'}Pressure`
> {
  const condition = (type: string): string =>
    status.conditions?.find((entry) => entry.type === type)?.status ?? 'Unknown';
  const pressure = condition('MemoryPressure');
  return {
    addresses: (status.addresses ?? []).map(({ address }) => address),
    capacityBytes: parseQuantity(status.capacity?.memory),
    allocatable: status.allocatable ?? {},
    ready: condition('Ready') === 'True',
    memoryPressure: pressure === 'Unknown' ? null : pressure === 'True',
    diskPressure: condition('DiskPressure') === 'True',
    pidPressure: condition('PIDPressure') === 'True',
  };
}

function fromSystemInfo(
  info: Partial<NonNullable<Status['nodeInfo']>>,
): Pick<NodeInfo, 'kubeletVersion' | 'osImage' | 'operatingSystem'> {
  return {
    kubeletVersion: info.kubeletVersion ?? null,
    osImage: info.osImage ?? '',
    operatingSystem: info.operatingSystem ?? 'linux',
  };
}

/** The version of a component, as its Node reports it. */
export function versionOf(node: NodeInfo, component: ComponentId): string | null {
  return { kubelet: node.kubeletVersion }[component];
}
