import type { V1Node } from '@kubernetes/client-node';
import { maintenanceOf } from './maintenance.ts';
import { parseQuantity } from './quantity.ts';
import { truncate } from './units.ts';

/** What the bot uses of a Node: small enough to hold 5,000 of. */
export interface NodeInfo {
  readonly name: string;
  readonly uid: string;
  readonly createdAtMs: number | null;
  readonly labels: Readonly<Record<string, string>>;
  readonly addresses: readonly string[];
  /** The kubelet's `host:port`. */
  readonly endpoint: string | null;
  readonly instanceIds: readonly string[];
  readonly kubeletVersion: string | null;
  readonly runtime: Runtime | null;
  readonly osImage: string;
  readonly kernelVersion: string | null;
  readonly operatingSystem: string;
  readonly capacityBytes: number | null;
  readonly allocatable: Readonly<Record<string, string>>;
  readonly taints: readonly Taint[];
  readonly ready: boolean;
  /** Null while it is Ready. */
  readonly notReady: NotReady | null;
  /** Null when the kubelet has stopped reporting it. */
  readonly memoryPressure: boolean | null;
  readonly diskPressure: boolean;
  readonly pidPressure: boolean;
  readonly cordoned: boolean;
  /** Being deleted, scaled down or reclaimed. */
  readonly leaving: boolean;
  readonly optedOutOfRestarts: boolean;
  /** What shows that another maintainer is at work on it. */
  readonly maintenance: string | null;
}

/** All that it takes to read a node's kubelet. */
export type NodeAddress = Pick<NodeInfo, 'name' | 'endpoint'>;

/** The container runtime, such as "containerd" or "cri-o". */
export interface Runtime {
  readonly name: string;
  readonly version: string | null;
}

export interface NotReady {
  /** The kubelet's own words, or the control plane's once the kubelet has stopped reporting. */
  readonly reason: string | null;
  readonly sinceMs: number | null;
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
    instanceIds: instanceIdsOf({ metadata, spec }),
    taints,
    cordoned: spec.unschedulable === true,
    leaving: !!metadata.deletionTimestamp || taints.some(({ key }) => LEAVING_TAINTS.has(key)),
    // Any value but "false" opts out, so that a typo errs on the safe side.
    optedOutOfRestarts: optOut !== undefined && optOut !== 'false',
    maintenance: maintenanceOf({ metadata, status }),
    endpoint: endpointOf(status),
    notReady: notReadyOf(status),
    ...fromStatus(status),
    ...fromSystemInfo(status.nodeInfo ?? {}),
  };
}

type Status = NonNullable<V1Node['status']>;

/** In the order in which metrics-server prefers them. */
const ADDRESS_TYPES = ['InternalIP', 'ExternalIP', 'Hostname'];
const KUBELET_PORT = 10250;

function endpointOf({ addresses = [], daemonEndpoints }: Status): string | null {
  const [host] = ADDRESS_TYPES.flatMap(
    (wanted) => addresses.find(({ type }) => type === wanted)?.address ?? [],
  );
  // A node writes its own addresses, so one must not be able to become a path.
  if (!host || !/^[\w.:-]+$/.test(host) || !daemonEndpoints) return null;
  const port = Number(daemonEndpoints.kubeletEndpoint?.Port) || KUBELET_PORT;
  return `${host.includes(':') ? `[${host}]` : host}:${port}`;
}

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

const MAX_REASON_LENGTH = 200;

function notReadyOf({ conditions }: Status): NotReady | null {
  const ready = conditions?.find(({ type }) => type === 'Ready');
  if (ready?.status === 'True') return null;
  const reason = ready?.message || ready?.reason;
  return {
    reason: reason ? truncate(reason, MAX_REASON_LENGTH) : null,
    sinceMs: ready?.lastTransitionTime ? new Date(ready.lastTransitionTime).getTime() : null,
  };
}

/** The kubelet's words for a runtime that fails its status call, or cannot list its containers. */
const RUNTIME_DOWN = /container runtime is down|container runtime not ready|PLEG is not healthy/i;

export function isRuntimeDown({ notReady }: NodeInfo): boolean {
  return RUNTIME_DOWN.test(notReady?.reason ?? '');
}

/** From "containerd://1.7.18". */
function runtimeOf(text = ''): Runtime | null {
  const [, name, version] = /^([\w-]{1,32}):\/\/v?(\d[\w.+~-]{0,60})?/.exec(text) ?? [];
  return name ? { name, version: version ? `v${version}` : null } : null;
}

function fromSystemInfo(
  info: Partial<NonNullable<Status['nodeInfo']>>,
): Pick<NodeInfo, 'kubeletVersion' | 'runtime' | 'osImage' | 'kernelVersion' | 'operatingSystem'> {
  return {
    runtime: runtimeOf(info.containerRuntimeVersion),
    kubeletVersion: info.kubeletVersion ?? null,
    osImage: info.osImage ?? '',
    kernelVersion: info.kernelVersion ?? null,
    operatingSystem: info.operatingSystem ?? 'linux',
  };
}

/** What a cloud calls a node's machine, in its console and its alerts. */
function instanceIdsOf({ metadata, spec }: V1Node): string[] {
  const providerId = spec?.providerID?.toLowerCase() ?? '';
  const [, scaleSet, index] = /scalesets\/([^/]+)\/virtualmachines\/(\d+)$/.exec(providerId) ?? [];
  return [
    providerId,
    scaleSet ? `${scaleSet}_${index}` : providerId.split('/').at(-1),
    metadata?.annotations?.['container.googleapis.com/instance_id'],
  ].filter((id): id is string => !!id);
}
