import type { Cluster } from '../cluster/cluster.ts';
import type { NodeInfo } from '../cluster/node.ts';
import { attempt } from '../problem.ts';
import { probePrometheus } from '../prometheus/probe.ts';
import { someOf } from '../restart/outcome.ts';
import { formatBytes, formatCount, plural } from '../units.ts';
import { type Finding, checked, fail, failureOf, ok, warn } from './finding.ts';
import { checkPermissions } from './permissions.ts';
import { checkRestarts } from './restarts.ts';

/** So that one dead kubelet is not taken for a bad set-up. */
const KUBELETS_TRIED = 3;

export async function checkCluster(cluster: Cluster): Promise<Finding[]> {
  const { api, config } = cluster;
  const listing = await attempt(cluster.nodes.list());
  if (!listing.ok && listing.problem.code !== 'forbidden') return [failureOf(listing.problem)];
  const permissions = checked(() => checkPermissions(api, config));
  if (!listing.ok) return [failureOf(listing.problem), ...(await permissions)];

  const nodes = listing.value;
  const ready = nodes.filter((node) => node.ready);
  const census = `The API server lists ${plural(nodes.length, 'node')}, ${formatCount(ready.length)} Ready.`;
  const findings = await Promise.all([
    permissions,
    checked(() => (config.KUBELET_ACCESS === 'proxy' ? checkKubelets(cluster, ready) : [])),
    checked(() => (config.PROMETHEUS_URL === null ? [] : checkPrometheus(cluster, ready))),
    checked(() => checkRestarts(cluster, ready)),
  ]);
  return [
    ready.length > 0 ? ok(census) : fail(census, 'Check `kubectl get nodes`.'),
    ...findings.flat(),
  ];
}

async function checkKubelets(
  { kubelets }: Cluster,
  ready: readonly NodeInfo[],
): Promise<Finding[]> {
  let failure: Finding[] = [];
  for (const node of ready.slice(0, KUBELETS_TRIED)) {
    const { parts, gaps } = await kubelets.measure(node);
    const problems = gaps.map(({ problem }) => ({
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

async function checkPrometheus(
  { name, config }: Cluster,
  ready: readonly NodeInfo[],
): Promise<Finding[]> {
  const { nodeNames, missingSeries } = await probePrometheus(name, config);
  const seen = new Set(nodeNames);
  const unseen = ready.map((node) => node.name).filter((nodeName) => !seen.has(nodeName));
  if (unseen.length > 0 && unseen.length === ready.length) {
    return [
      fail(
        `Prometheus has kubelets, but none of this cluster's: it names ${someOf(nodeNames)}.`,
        'Check PROMETHEUS_NODE_LABEL and PROMETHEUS_CLUSTER_LABEL.',
      ),
    ];
  }
  const findings = [ok(`Prometheus has fresh samples of ${plural(seen.size, 'kubelet')}.`)];
  if (unseen.length > 0) {
    findings.push(warn(`Prometheus lacks ${someOf(unseen)}.`, 'Check its kubelet targets.'));
  }
  if (missingSeries.length > 0) {
    const blocksRestarts =
      config.KUBELET_ACCESS === 'none' &&
      config.RESTART_APPROVERS.length > 0 &&
      missingSeries.includes('process_start_time_seconds');
    findings.push(
      (blocksRestarts ? fail : warn)(
        `Prometheus lacks ${missingSeries.join(', ')}${blocksRestarts ? ', so no restart could be proven' : ''}.`,
        "Keep these series in the kubelet job's metric relabelling.",
      ),
    );
  }
  return findings;
}
