import { notMeasured } from '../../../src/core/diagnosis/no-verdict.ts';
import type { Diagnosis, Leak } from '../../../src/core/node/diagnosis.ts';
import {
  kubeletOf,
  type NodeBrief,
  type NodeReport,
  withStatus,
} from '../../../src/core/node/report.ts';
import { MIB } from '../../../src/core/node/units.ts';
import type { Sighting } from '../../../src/features/nodes/rules/follow-case.ts';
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

/** The fields of a report and of its kubelet's verdict, side by side. */
type Sample = Partial<Omit<NodeReport, 'components'> & Diagnosis> & { others?: Diagnosis[] };

export function healthy(node: string, change: Sample = {}): NodeReport {
  const { cluster = 'prod', problems = [], runtime = null, account = null, others = [] } = change;
  const blank = { capacityBytes: null, availableBytes: null, pressure: null, topUsers: [] };
  const kubelet: Diagnosis = {
    ...notMeasured({ id: 'kubelet', noun: 'kubelet' }, node),
    version: 'v1.36.1',
    verdict: 'healthy',
    summary: { kind: 'no-sign', basis: 'metrics' },
    rssBytes: 110 * MIB,
    pods: 20,
    ...change,
  };
  const { observedAt } = kubelet;
  const { memory = blank } = change;
  const components = [kubelet, ...others] as const;
  return withStatus({ cluster, node, observedAt, problems, runtime, memory, account, components });
}

export function leaking(node: string, change: Sample = {}) {
  const leak = { verdict: 'leak', severity: 'high', leak: CONTEXT_LEAK } as const;
  return healthy(node, { ...leak, summary: CONTEXT_LEAK.symptom, ...change });
}

/** A verdict on a kubelet that started at time 0, as a case takes it. */
export function sightingOf(report: NodeReport, atMs: number, isNewProcess = false): Sighting {
  const unknown = { goroutines: null, availableBytes: null, isAfterGap: false };
  return { ...unknown, diagnosis: kubeletOf(report), atMs, startMs: 0, isNewProcess };
}

export const VERIFIED = { id: CONTEXT_LEAK.id, status: 'verified', syncs: 60_000 } as const;
export const TOO_EARLY = { id: CONTEXT_LEAK.id, status: 'too-early', waitSeconds: 3600 } as const;

export function viewOf(briefs: NodeBrief[], change: Partial<ClusterView> = {}): ClusterView {
  return { cluster: 'prod', measuredAtMs: 0, problem: null, briefs, recentLeaks: [], ...change };
}

export function times<T>(count: number, make: (name: string) => T, prefix = 'node') {
  return Array.from({ length: count }, (_, index) => make(`${prefix}-${index + 1}`));
}
