import { type CheckResult, fail, ok, warn } from '../../platform/system/check-result.ts';
import { groupBy } from '../../core/node/group-by.ts';
import type { NodeAddress } from '../../core/node/node.ts';
import type { Problem } from '../../core/node/problem.ts';
import { DIRECT, isAllowed, PROXY } from '../../platform/kube/access-review.ts';
import type { KubeCluster } from '../../platform/kube/connect.ts';

export interface AccessOptions {
  /** A node's address may be someone else's where `doctor` runs, so it is dialled only on request. */
  readonly tryDirect?: boolean;
}

/** How the bot reads kubelets here, and which other way would work. It sends no kubelet a token. */
export async function checkAccess(
  cluster: KubeCluster,
  sample: readonly NodeAddress[],
  { tryDirect }: AccessOptions = {},
): Promise<CheckResult[]> {
  const { api, config, readerToken } = cluster;
  const { KUBELET_ACCESS: mode } = config;
  const mayProxy = await isAllowed(api, PROXY);
  const results: CheckResult[] = [];
  if (mode === 'direct') {
    const granted = await Promise.all(DIRECT.map((right) => readerToken.allows(right)));
    const lacking = DIRECT.filter((_, at) => !granted[at]).map(({ resource }) => resource);
    results.push(
      lacking.length === 0
        ? ok('The token that kubelets are sent can read them, and cannot restart one.')
        : fail(
            `The token that kubelets are sent may not get ${lacking.join(', ')}.`,
            'Grant that, as the chart does with `kubeletAccess=direct`.',
          ),
      ok(
        (await readerToken.get()).readsPods
          ? 'It sees OOM kills on kubelets from 1.33.'
          : "It sees no OOM kills. From 1.33, the chart's `kubeletPods=true` would add that.",
      ),
    );
  }
  if (mode !== 'proxy' && mayProxy) {
    results.push(
      warn(
        `KUBELET_ACCESS is ${mode}, yet the bot may get nodes/proxy, which amounts to exec on every node.`,
        `Withdraw that right, as the chart does with \`kubeletAccess=${mode}\`.`,
      ),
    );
  }
  const needs = {
    proxy: mayProxy ? 'would work' : 'needs `get` on `nodes/proxy`',
    direct:
      tryDirect && mode !== 'direct'
        ? await tryKubelets(cluster, sample)
        : 'was not tried, which `doctor --try-direct` does',
    none:
      config.PROMETHEUS_URL === null
        ? 'needs PROMETHEUS_URL'
        : 'would work if Prometheus passes below',
  };
  const others = Object.entries(needs).filter(([name]) => name !== mode);
  const text = others.map(([name, need]) => `\`${name}\` ${need}`).join('; ');
  return [...results, ok(`KUBELET_ACCESS is \`${mode}\`. Of the others, ${text}.`)];
}

/** Only a certificate that verifies tells a kubelet from whatever else has its address here. */
async function tryKubelets(
  { testRoute }: KubeCluster,
  sample: readonly NodeAddress[],
): Promise<string> {
  const tried = await Promise.all(
    sample.map(async (node) => ({ name: node.name, problem: await testRoute(node) })),
  );
  const outcomes = [...groupBy(tried, ({ problem }) => outcomeOf(problem))].map(
    ([outcome, nodes]) => OUTCOMES[outcome](nodes.map(({ name }) => name).join(', ')),
  );
  return outcomes.join(', and ') || 'has no Ready node to try';
}

const OUTCOMES = {
  reached: (names: string) => `reaches the kubelet of ${names}`,
  unverified: (names: string) =>
    `cannot tell whether what answers for ${names} is a kubelet, for want of a certificate that verifies`,
  unreached: (names: string) => `has no route to ${names}`,
};

function outcomeOf(problem: Problem | null): keyof typeof OUTCOMES {
  if (problem === null) return 'reached';
  return problem.code === 'kubelet-certificate' ? 'unverified' : 'unreached';
}
