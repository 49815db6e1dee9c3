import type { V1SelfSubjectAccessReview } from '@kubernetes/client-node';
import type { Api } from './api.ts';

export interface Permission {
  readonly verb: string;
  /** With its subresource, if any: `nodes/proxy`. */
  readonly resource: string;
  readonly group?: string;
  /** None for every object. */
  readonly name?: string;
  /** None for the whole cluster. */
  readonly namespace?: string;
}

export const PROXY: Permission = { verb: 'get', resource: 'nodes/proxy' };

/** What reading a kubelet directly takes. */
export const DIRECT: readonly Permission[] = ['metrics', 'stats', 'configz'].map((part) => ({
  verb: 'get',
  resource: `nodes/${part}`,
}));

/** It shows every pod's spec, so the bot uses it only where it has been granted. */
export const KUBELET_PODS: Permission = { verb: 'get', resource: 'nodes/pods' };

/** Whether the bot may do that, or with `token`, whoever holds that. */
export async function isAllowed(
  api: Api,
  permission: Permission,
  token?: string,
): Promise<boolean> {
  const { verb, group, name, namespace } = permission;
  const [resource, subresource] = permission.resource.split('/');
  const review = await api.json<V1SelfSubjectAccessReview>({
    method: 'POST',
    path: '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews',
    token,
    body: {
      apiVersion: 'authorization.k8s.io/v1',
      kind: 'SelfSubjectAccessReview',
      spec: { resourceAttributes: { verb, group, resource, subresource, name, namespace } },
    },
  });
  return review.status?.allowed === true;
}
