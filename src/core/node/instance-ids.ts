import type { V1Node } from '@kubernetes/client-node';

/** What a cloud calls a node's machine, in its console and its alerts. */
export function instanceIdsOf({ metadata, spec }: V1Node): string[] {
  const providerId = spec?.providerID?.toLowerCase() ?? '';
  const [, scaleSet, index] = /scalesets\/([^/]+)\/virtualmachines\/(\d+)$/.exec(providerId) ?? [];
  return [
    providerId,
    scaleSet ? `${scaleSet}_${index}` : providerId.split('/').at(-1),
    metadata?.annotations?.['container.googleapis.com/instance_id'],
  ].filter((id): id is string => !!id);
}
