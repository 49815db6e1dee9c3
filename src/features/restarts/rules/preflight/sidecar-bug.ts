import type { V1Pod } from '@kubernetes/client-node';
import type { NodeInfo } from '../../../../core/node/node.ts';
import type { Problem } from '../../../../core/node/problem.ts';
import { someInCode } from '../text.ts';
import { hasEnded, podName } from './pods.ts';

const AFFECTED_VERSIONS = /^v?1\.35\.[0-3](?!\d)/;

/**
 * Once one of these kubelets has restarted, a pod whose sidecar has a startup probe no longer
 * restarts containers that crash (kubernetes#137146). The harm comes later, so no check would see it.
 */
export function sidecarBugRefusal(node: NodeInfo, pods: readonly V1Pod[]): Problem | null {
  if (!AFFECTED_VERSIONS.test(node.kubeletVersion ?? '')) return null;
  const names = pods.filter(isAtStake).map(podName);
  if (names.length === 0) return null;
  return {
    code: 'sidecar-bug',
    cause: `After a restart, kubelets 1.35.0 to 1.35.3 no longer restart crashed containers in pods whose sidecar has a startup probe: ${someInCode(names)}.`,
    next: 'Move those pods off the node first, or upgrade the kubelet to 1.35.4 or later.',
  };
}

function isAtStake(pod: V1Pod): boolean {
  const { restartPolicy, initContainers = [] } = pod.spec ?? {};
  if (hasEnded(pod) || pod.metadata?.deletionTimestamp || restartPolicy === 'Never') return false;
  return initContainers.some((each) => each.restartPolicy === 'Always' && each.startupProbe);
}
