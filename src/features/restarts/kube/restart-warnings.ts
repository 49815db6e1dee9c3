import type { V1PersistentVolume, V1PersistentVolumeClaim, V1Pod } from '@kubernetes/client-node';
import pMap from 'p-map';
import type { NodeInfo } from '../../../core/node/node.ts';
import { type Problem, problemOf } from '../../../core/node/problem.ts';
import { type Api, apiPath } from '../../../platform/kube/api.ts';
import type { Cluster } from '../../../platform/kube/cluster.ts';
import type { KubeCluster } from '../../../platform/kube/connect.ts';
import { podsPath } from '../../../platform/kube/node-pod.ts';
import { type Warning, warning } from '../rules/hazards.ts';
import type { FoundWarning } from '../rules/observation.ts';
import { platformWarning } from '../rules/preflight/platforms.ts';
import {
  hasEnded,
  isExtendedResource,
  isReady,
  ownerOf,
  podName,
  requestsOf,
} from '../rules/preflight/pods.ts';

const POLITELY = { concurrency: 8 };
const NFS_DRIVERS = /nfs|^efs\.|filestore/;
const LABELS_THAT_DIFFER_BETWEEN_REPLICAS = new Set([
  'pod-template-hash',
  'controller-revision-hash',
  'statefulset.kubernetes.io/pod-name',
  'apps.kubernetes.io/pod-index',
]);

/** What a restart might harm. They refuse nothing, but a person must have seen them. */
export async function warningsFor(
  cluster: KubeCluster,
  node: NodeInfo,
  allPods: readonly V1Pod[],
): Promise<FoundWarning[]> {
  const pods = allPods.filter((pod) => !hasEnded(pod));
  const orUnchecked = (what: string, work: Promise<Warning | null>): Promise<FoundWarning | null> =>
    work.catch((error: unknown) => unchecked(what, problemOf(error)));
  const warnings = await Promise.all([
    orUnchecked('for workloads with no other replica', loneReplicas(cluster.api, node, pods)),
    orUnchecked('the CPU and memory manager policies', managerPolicies(cluster, node)),
    orUnchecked('for NFS volumes', nfsVolumes(cluster.api, pods)),
  ]);
  const platform = platformWarning(node);
  return [platform ? warning(platform) : null, devicePlugins(pods), ...warnings].filter(
    (each) => each !== null,
  );
}

export function unchecked(what: string, failure: Problem): FoundWarning {
  return { ...warning(`Could not check ${what}.`), failure };
}

/** The warning that `warningsFor` gives for this node whatever runs on it. */
export function certainWarning(
  node: NodeInfo,
  { KUBELET_ACCESS }: Cluster['config'],
): string | null {
  const blind = "the bot cannot check a kubelet's CPU and memory manager policies.";
  if (KUBELET_ACCESS === 'none') return `With \`KUBELET_ACCESS=none\`, ${blind}`;
  return KUBELET_ACCESS === 'direct' && minorVersionOf(node) < 33
    ? `With \`KUBELET_ACCESS=direct\` before Kubernetes 1.33, ${blind}`
    : platformWarning(node);
}

/** NaN if it is not known. */
function minorVersionOf({ kubeletVersion }: NodeInfo): number {
  return Number(/^v?1\.(\d+)/.exec(kubeletVersion ?? '')?.[1]);
}

function naming(names: readonly string[], text: string): Warning | null {
  return names.length === 0 ? null : { text, names };
}

function devicePlugins(pods: readonly V1Pod[]): Warning | null {
  const users = pods.filter((pod) => [...requestsOf(pod).keys()].some(isExtendedResource));
  return naming(
    users.map(podName),
    'Pods that use a device plugin can fail when the kubelet restarts',
  );
}

async function managerPolicies({ source }: Cluster, node: NodeInfo): Promise<Warning | null> {
  const config = await source.config(node);
  if (!config) throw new Error('this source has no kubelet configuration');
  const managers = [
    ...(/static/i.test(config.cpuManagerPolicy) ? ['CPU'] : []),
    ...(/static/i.test(config.memoryManagerPolicy) ? ['memory'] : []),
  ];
  return managers.length === 0
    ? null
    : warning(
        `The ${managers.join(' and ')} manager policy is static: pinned pods can be rejected, and the kubelet does not start if its checkpoint no longer matches.`,
      );
}

async function nfsVolumes(api: Api, pods: readonly V1Pod[]): Promise<Warning | null> {
  const isNfs = (source?: { nfs?: unknown; csi?: { driver: string } }): boolean =>
    !!source?.nfs || NFS_DRIVERS.test(source?.csi?.driver ?? '');
  async function claimsNfs(namespace: string, claimName: string): Promise<boolean> {
    const claim = await api.find<V1PersistentVolumeClaim>({
      path: apiPath`/api/v1/namespaces/${namespace}/persistentvolumeclaims/${claimName}`,
    });
    const name = claim?.spec?.volumeName;
    if (!name) return false;
    const path = apiPath`/api/v1/persistentvolumes/${name}`;
    return isNfs((await api.find<V1PersistentVolume>({ path }))?.spec);
  }
  async function mountsNfs({ metadata, spec }: V1Pod): Promise<boolean> {
    for (const volume of spec?.volumes ?? []) {
      const claim = volume.persistentVolumeClaim?.claimName;
      if (isNfs(volume) || (claim && (await claimsNfs(metadata?.namespace ?? '', claim))))
        return true;
    }
    return false;
  }
  const mounts = await pMap(pods, mountsNfs, POLITELY);
  return naming(
    pods.filter((_, index) => mounts[index]).map(podName),
    'A starting kubelet hangs on an NFS server that does not answer. These pods mount NFS',
  );
}

/** Before 1.35, a restart turns every probed pod unready for a moment (KEP-4781). */
async function loneReplicas(
  api: Api,
  node: NodeInfo,
  pods: readonly V1Pod[],
): Promise<Warning | null> {
  if (minorVersionOf(node) >= 35) return null;
  const probed = pods.filter(
    (pod) => isReady(pod) && pod.spec?.containers.some((c) => c.readinessProbe ?? c.startupProbe),
  );
  const workloads = [...new Map(probed.map((pod) => [workloadOf(pod), pod]))].filter(
    ([, pod]) => !['DaemonSet', 'Job', 'Node'].includes(ownerOf(pod)?.kind ?? ''),
  );
  const lone = await pMap(
    workloads,
    async ([name, pod]) => ((await isReadyElsewhere(api, pod)) ? [] : [name]),
    POLITELY,
  );
  return naming(
    lone.flat(),
    'Before Kubernetes 1.35, pods turn unready for a moment. These have no ready replica elsewhere',
  );
}

/** A Deployment's pods belong together across its ReplicaSets. */
function workloadOf(pod: V1Pod): string {
  const hash = pod.metadata?.labels?.['pod-template-hash'];
  const owner = ownerOf(pod)?.name.replace(`-${hash}`, '');
  return owner ? `${pod.metadata?.namespace}/${owner}` : podName(pod);
}

async function isReadyElsewhere(api: Api, pod: V1Pod): Promise<boolean> {
  if (!ownerOf(pod)) return false;
  const { namespace = '', labels = {} } = pod.metadata ?? {};
  const shared = Object.entries(labels).filter(
    ([key]) => !LABELS_THAT_DIFFER_BETWEEN_REPLICAS.has(key),
  );
  const { items } = await api.json<{ items: V1Pod[] }>({
    path: podsPath(namespace),
    query: {
      labelSelector: shared.map((label) => label.join('=')).join(','),
      fieldSelector: `spec.nodeName!=${pod.spec?.nodeName},status.phase=Running`,
      // One ready replica is enough, and a workload can have thousands.
      limit: '20',
    },
  });
  return items.some((other) => isReady(other) && workloadOf(other) === workloadOf(pod));
}
