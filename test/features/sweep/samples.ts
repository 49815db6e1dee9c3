import type { Leak } from '../../../src/core/node/diagnosis.ts';
import type { NodeStatus } from '../../../src/core/node/node-status.ts';
import { MIB } from '../../../src/core/node/units.ts';
import type { ClusterView } from '../../../src/features/sweep/rules/cluster-view.ts';

const BUG = {
  id: 'pod-sync-context',
  title: 'a context leaks on every pod sync',
  url: 'https://github.com/kubernetes/kubernetes/issues/139823',
};

export const CONTEXT_LEAK: Leak = {
  id: BUG.id,
  symptom: { kind: 'known-bug', bug: BUG, isLikely: false },
  site: 'k8s.io/kubernetes/pkg/kubelet.(*podWorkers).startPodSync',
  bytes: 100 * MIB,
  profile: 'heap',
  url: BUG.url,
  upgradeTo: 'v1.36.3',
  restartHelps: true,
  cure: null,
};

export function healthy(node: string, change: Partial<NodeStatus> = {}): NodeStatus {
  return {
    node,
    version: 'v1.36.1',
    verdict: 'healthy',
    severity: 'none',
    summary: null,
    leak: null,
    fix: null,
    rssBytes: 110 * MIB,
    pods: 20,
    growthBytesPerDay: null,
    evictionAtMs: null,
    previousLeak: null,
    unfixed: [],
    upgradeTo: null,
    runtime: null,
    problems: [],
    others: [],
    ...change,
  };
}

export function leaking(node: string, change: Partial<NodeStatus> = {}) {
  const leak = { verdict: 'leak', severity: 'high', leak: CONTEXT_LEAK } as const;
  return healthy(node, { ...leak, summary: CONTEXT_LEAK.symptom, ...change });
}

export const VERIFIED = { id: CONTEXT_LEAK.id, status: 'verified', syncs: 60_000 } as const;
export const TOO_EARLY = { id: CONTEXT_LEAK.id, status: 'too-early', waitSeconds: 3600 } as const;

export function viewOf(statuses: NodeStatus[], change: Partial<ClusterView> = {}): ClusterView {
  return { cluster: 'prod', measuredAtMs: 0, problem: null, statuses, recentLeaks: [], ...change };
}

export function times<T>(count: number, make: (name: string) => T, prefix = 'node') {
  return Array.from({ length: count }, (_, index) => make(`${prefix}-${index + 1}`));
}
