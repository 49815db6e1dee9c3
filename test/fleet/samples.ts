import type { Leak } from '../../src/diagnosis/diagnosis.ts';
import type { ClusterView } from '../../src/fleet/digest.ts';
import type { Standing } from '../../src/fleet/standing.ts';
import { MIB } from '../../src/units.ts';

export const CONTEXT_LEAK: Leak = {
  id: 'pod-sync-context',
  title: 'a context leaks on every pod sync',
  site: 'k8s.io/kubernetes/pkg/kubelet.(*podWorkers).startPodSync',
  bytes: 100 * MIB,
  profile: 'heap',
  url: 'https://github.com/kubernetes/kubernetes/issues/139823',
  upgradeTo: 'v1.36.3',
  restartHelps: true,
  cure: null,
};

export function healthy(node: string, change: Partial<Standing> = {}): Standing {
  return {
    node,
    kubeletVersion: 'v1.36.1',
    verdict: 'healthy',
    severity: 'none',
    summary: null,
    leak: null,
    fix: null,
    rssBytes: 110 * MIB,
    pods: 20,
    growthBytesPerDay: null,
    evictionAtMs: null,
    ...change,
  };
}

export function leaking(node: string, change: Partial<Standing> = {}) {
  const leak = { verdict: 'leak', severity: 'high', leak: CONTEXT_LEAK } as const;
  return healthy(node, { ...leak, summary: 'The kubelet is leaking memory.', ...change });
}

export const VERIFIED = { id: CONTEXT_LEAK.id, status: 'verified', syncs: 60_000 } as const;
export const TOO_EARLY = { id: CONTEXT_LEAK.id, status: 'too-early', waitSeconds: 3600 } as const;

export function viewOf(standings: Standing[], change: Partial<ClusterView> = {}): ClusterView {
  return { cluster: 'prod', measuredAtMs: 0, problem: null, standings, recentLeaks: [], ...change };
}

export function times<T>(count: number, make: (name: string) => T, prefix = 'node') {
  return Array.from({ length: count }, (_, index) => make(`${prefix}-${index + 1}`));
}
