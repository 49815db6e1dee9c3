import type { V1Pod, V1Scale } from '@kubernetes/client-node';
import { isDenial } from '../../../platform/kube/api-failures.ts';
import { type Api, apiPath, type ApiRequest } from '../../../platform/kube/api.ts';
import { podsPath } from '../../../platform/kube/node-pod.ts';
import type { PodHealth } from '../rules/observation.ts';
import { healthOf, isMissed } from '../rules/pod-health.ts';
import type { ReadyPod } from '../rules/restart.ts';

/** The owners that say how many pods they want. */
const SCALED = new Map([
  ['ReplicaSet', 'replicasets'],
  ['StatefulSet', 'statefulsets'],
]);

/** These have one pod on each node. A static pod's owner is its Node. */
const ONE_PER_NODE = new Set(['DaemonSet', 'Node']);

export function podsOn(api: Api, node: string): Promise<V1Pod[]> {
  return listPods(api, '/api/v1/pods', { fieldSelector: `spec.nodeName=${node}` });
}

/** What became of the pods that were ready on a node. */
export async function healthOfPods(
  api: Api,
  node: string,
  before: readonly ReadyPod[],
): Promise<Map<string, PodHealth>> {
  const here = await podsOn(api, node);
  const healthByUid = new Map<string, PodHealth>();
  for (const pod of before) {
    const health = healthOf(here.find(({ metadata }) => metadata?.uid === pod.uid));
    if (health) healthByUid.set(pod.uid, health);
    else if (await isUnreplaced(api, pod, here)) healthByUid.set(pod.uid, 'not-ready');
  }
  return healthByUid;
}

/** A replacement can be on any node, on none yet, or still to be made. */
async function isUnreplaced(api: Api, pod: ReadyPod, here: readonly V1Pod[]): Promise<boolean> {
  if (!pod.owner) return false;
  const [namespace = ''] = pod.name.split('/');
  const path = podsPath(namespace);
  if (ONE_PER_NODE.has(pod.owner.kind)) {
    const unscheduled = await listPods(api, path, { fieldSelector: 'spec.nodeName=' });
    const neighbours = here.filter(({ metadata }) => metadata?.namespace === namespace);
    return isMissed(pod, [...neighbours, ...unscheduled], null);
  }
  const scale = await scaleOf(api, namespace, pod.owner);
  const candidates = await listPods(api, path, { labelSelector: scale?.status?.selector });
  return isMissed(pod, candidates, scale && (scale.spec?.replicas ?? 0));
}

/** Null for another kind of owner, for one that is gone, and without the right to ask. */
async function scaleOf(
  api: Api,
  namespace: string,
  { kind, name }: NonNullable<ReadyPod['owner']>,
): Promise<V1Scale | null> {
  const resource = SCALED.get(kind);
  if (!resource) return null;
  const path = apiPath`/apis/apps/v1/namespaces/${namespace}/${resource}/${name}/scale`;
  return api.json<V1Scale>({ path }).catch((error: unknown) => {
    if (isDenial(error)) return null;
    throw error;
  });
}

function listPods(api: Api, path: string, query: ApiRequest['query']): Promise<V1Pod[]> {
  return api.list({ path, query }, (pod: V1Pod) => pod);
}
