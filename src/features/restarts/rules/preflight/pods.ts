import type { V1Container, V1ContainerStatus, V1Pod } from '@kubernetes/client-node';
import { parseQuantity } from '../../../../core/node/quantity.ts';

export function podName({ metadata }: V1Pod): string {
  return `${metadata?.namespace}/${metadata?.name}`;
}

export function isReady({ status }: V1Pod): boolean {
  const ready = status?.conditions?.find(({ type }) => type === 'Ready');
  return status?.phase === 'Running' && ready?.status === 'True';
}

export function ownerOf({ metadata }: V1Pod): { kind: string; name: string } | undefined {
  return metadata?.ownerReferences?.find(({ controller }) => controller);
}

export function hasEnded({ status }: V1Pod): boolean {
  return status?.phase === 'Succeeded' || status?.phase === 'Failed';
}

/** The pod comes from a file on the node, and the API server has only its mirror. */
export function isStatic({ metadata }: V1Pod): boolean {
  return metadata?.annotations?.['kubernetes.io/config.mirror'] !== undefined;
}

export function isExtendedResource(name: string): boolean {
  return name.includes('/') && !name.includes('kubernetes.io/');
}

/** What a pod reserves of each resource, by the kubelet's arithmetic. */
export function requestsOf({ spec, status }: V1Pod): Map<string, number> {
  const { overhead = {}, resources } = spec ?? {};
  const containers = asAllocated(spec?.containers, status?.containerStatuses);
  const initContainers = asAllocated(spec?.initContainers, status?.initContainerStatuses);
  const lists = [...containers, ...initContainers, { resources }].map((c) => c.resources?.requests);
  const names = new Set([...lists, overhead].flatMap((list) => Object.keys(list ?? {})));
  const requestOf = (name: string): number => {
    const amount = (c: V1Container): number => parseQuantity(c.resources?.requests?.[name]) ?? 0;
    let sidecars = 0;
    let initPeak = 0;
    for (const container of initContainers) {
      initPeak = Math.max(initPeak, sidecars + amount(container));
      if (container.restartPolicy === 'Always') sidecars += amount(container);
    }
    const running = containers.reduce((sum, container) => sum + amount(container), sidecars);
    const own = parseQuantity(resources?.requests?.[name]) ?? Math.max(initPeak, running);
    return own + (parseQuantity(overhead[name]) ?? 0);
  };
  return new Map([...names].map((name) => [name, requestOf(name)]));
}

/** A kubelet admits a running pod with what it has allocated, whatever resize the spec asks for. */
function asAllocated(
  containers: readonly V1Container[] = [],
  statuses: readonly V1ContainerStatus[] = [],
): V1Container[] {
  return containers.map(({ name, restartPolicy, resources }) => {
    const allocated = statuses.find((status) => status.name === name)?.allocatedResources;
    return { name, restartPolicy, resources: { requests: allocated ?? resources?.requests } };
  });
}
