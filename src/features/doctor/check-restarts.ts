import type { V1Pod } from '@kubernetes/client-node';
import type { NodeInfo } from '../../core/node/node.ts';
import { attempt } from '../../core/node/problem.ts';
import type { Api } from '../../platform/kube/api.ts';
import type { KubeCluster } from '../../platform/kube/connect.ts';
import { dryRun } from '../../platform/kube/node-pod.ts';
import { type CheckResult, fail, failureOf, ok, warn } from '../../platform/system/check-result.ts';
import { inspectionPod } from '../inspect/index.ts';
import { nodeRefusal, runtimeRefusal, trialPod } from '../restarts/index.ts';

export async function checkRestarts(
  cluster: KubeCluster,
  ready: readonly NodeInfo[],
): Promise<CheckResult[]> {
  const { api, config } = cluster;
  if (config.RESTART_APPROVERS.length === 0) {
    return [ok('Restarts are off, since RESTART_APPROVERS is empty.')];
  }
  const node = ready.find((candidate) => !nodeRefusal(candidate, config)) ?? ready[0];
  if (!node) return [];
  const refusal = nodeRefusal(node, config);
  const results = refusal
    ? [warn(`No node can be restarted. ${node.name}: ${refusal.cause}`, refusal.next)]
    : [];
  const pod = trialPod(node.name, config);
  const fix = `The namespace ${config.RESTART_NAMESPACE} must exist and allow privileged pods, other policy engines must exempt it, and the chart there must have this bot's version, restart image and unit.`;
  const failure = await dryRunFailure(api, pod, fix);
  if (failure) return [...results, failure];
  const admitted = `A dry run of the restart pod passes in ${config.RESTART_NAMESPACE}. It does not pull ${config.RESTART_IMAGE}.`;
  const runtime = config.RESTART_RUNTIME ? [await checkRuntimePod(cluster, ready)] : [];
  return [...results, ok(admitted), ...runtime, await checkPolicy(api, pod)];
}

export async function checkInspection(
  { api, config }: KubeCluster,
  [node]: readonly NodeInfo[],
): Promise<CheckResult[]> {
  if (!config.INSPECT_NODES || !node) return [];
  const pod = inspectionPod(node.name, config);
  const fix =
    "Set `inspection.enabled=true` in this cluster's chart, which must have this bot's version and image.";
  const failure = await dryRunFailure(api, pod, fix);
  if (failure) return [failure];
  return [ok('A dry run of the inspection pod passes.'), await checkPolicy(api, pod)];
}

async function checkRuntimePod(
  { api, config }: KubeCluster,
  ready: readonly NodeInfo[],
): Promise<CheckResult> {
  const node = ready.find((candidate) => !runtimeRefusal(candidate));
  if (!node) {
    const refusal = ready[0] && runtimeRefusal(ready[0]);
    return warn(
      `No node's runtime can be restarted. ${refusal?.cause}`,
      'Turn RESTART_RUNTIME off.',
    );
  }
  const fix = "Set `restarts.runtime=true` in this cluster's chart.";
  const failure = await dryRunFailure(api, trialPod(node.name, config, 'runtime'), fix);
  return failure ?? ok('A dry run of the pod that restarts containerd passes too.');
}

/** Null if the pod is admitted. `fix` is the advice if admission refuses it. */
async function dryRunFailure(api: Api, pod: V1Pod, fix: string): Promise<CheckResult | null> {
  const tried = await attempt(dryRun(api, pod));
  if (tried.ok) return null;
  return tried.problem.code === 'pod-denied'
    ? fail(tried.problem.cause, fix)
    : failureOf(tried.problem);
}

/** A second dry run, of the same pod with a harmless other command, shows whether it is pinned. */
async function checkPolicy(api: Api, pod: V1Pod): Promise<CheckResult> {
  for (const container of pod.spec?.containers ?? []) container.command = ['true'];
  const tried = await attempt(dryRun(api, pod));
  if (!tried.ok) {
    const isRefused = tried.problem.code === 'pod-denied';
    return isRefused
      ? ok('A pod with another command is refused there.')
      : failureOf(tried.problem);
  }
  return warn(
    "A pod with another command is admitted too, so the bot's credentials are root on every node.",
    "Install the chart's admission policy in this cluster, with `restarts.policy.enabled=true`.",
  );
}
