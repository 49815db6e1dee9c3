import type { NodeInfo } from '../../core/node/node.ts';
import { attempt } from '../../core/node/problem.ts';
import { formatBytes, formatCount, plural } from '../../core/node/units.ts';
import { checkBlockers } from '../../platform/alertmanager/blocking-alerts.ts';
import type { Cluster } from '../../platform/kube/cluster.ts';
import type { KubeCluster } from '../../platform/kube/connect.ts';
import {
  checked,
  type CheckResult,
  fail,
  failureOf,
  ok,
  warn,
} from '../../platform/system/check-result.ts';
import { type AccessOptions, checkAccess } from './check-access.ts';
import { checkPermissions } from './check-permissions.ts';
import { checkPrometheus } from './check-prometheus.ts';
import { checkInspection, checkRestarts } from './check-restarts.ts';

/** So that one dead kubelet is not taken for a bad set-up. */
const KUBELETS_TRIED = 3;

export async function checkCluster(
  cluster: KubeCluster,
  options: AccessOptions,
): Promise<CheckResult[]> {
  const { api, config } = cluster;
  const listing = await attempt(cluster.nodes.list());
  if (!listing.ok && listing.problem.code !== 'forbidden') return [failureOf(listing.problem)];
  const permissions = checked(() => checkPermissions(api, config));
  if (!listing.ok) return [failureOf(listing.problem), ...(await permissions)];

  const nodes = listing.value;
  const ready = nodes.filter((node) => node.ready);
  const census = `The API server lists ${plural(nodes.length, 'node')}, ${formatCount(ready.length)} Ready.`;
  const results = await Promise.all([
    permissions,
    checked(() => checkAccess(cluster, ready.slice(0, KUBELETS_TRIED), options)),
    checked(() => (config.KUBELET_ACCESS === 'none' ? [] : checkKubelets(cluster, ready))),
    checked(() => checkPrometheus(cluster, ready)),
    checked(() => checkBlockers(cluster.name, config)),
    checked(() => checkRestarts(cluster, ready)),
    checked(() => checkInspection(cluster, ready)),
  ]);
  return [
    ready.length > 0 ? ok(census) : fail(census, 'Check `kubectl get nodes`.'),
    ...results.flat(),
  ];
}

async function checkKubelets(
  { source }: Cluster,
  ready: readonly NodeInfo[],
): Promise<CheckResult[]> {
  let failure: CheckResult[] = [];
  for (const node of ready.slice(0, KUBELETS_TRIED)) {
    const { parts, gaps } = await source.measure(node);
    const unexpected = gaps.filter(({ problem }) => problem.code !== 'no-kubelet-access');
    const problems = unexpected.map(({ problem }) => ({
      ...problem,
      cause: `${node.name}: ${problem.cause}`,
    }));
    if (!parts.reading) {
      failure = problems.slice(0, 1).map(failureOf);
      continue;
    }
    const profiled = parts.heap ? 'metrics and profiles' : 'metrics';
    // One switch in the kubelet can close several paths.
    const distinct = new Map(problems.map((problem) => [problem.code, problem]));
    return [
      ok(
        `The kubelet of ${node.name} gives ${profiled}: RSS ${formatBytes(parts.reading.rssBytes)}.`,
      ),
      ...[...distinct.values()].map(({ cause, next }) => warn(cause, next)),
    ];
  }
  return failure;
}
