import { type CheckResult, fail, ok, warn } from '../../model/check-result.ts';
import type { NodeAddress } from '../../model/node.ts';
import { DIRECT, isAllowed, PROXY } from './access-review.ts';
import type { KubeCluster } from './connect.ts';

/** How the bot reads kubelets here, and which other way would work. It sends no kubelet a token. */
export async function checkAccess(
  cluster: KubeCluster,
  sample: readonly NodeAddress[],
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
    direct: mode === 'direct' ? '' : await needsOfDirect(cluster, sample),
    none:
      config.PROMETHEUS_URL === null
        ? 'needs PROMETHEUS_URL'
        : 'would work if Prometheus passes below',
  };
  const others = Object.entries(needs).filter(([name]) => name !== mode);
  const text = others.map(([name, need]) => `\`${name}\` ${need}`).join('; ');
  return [...results, ok(`KUBELET_ACCESS is \`${mode}\`. Of the others, ${text}.`)];
}

async function needsOfDirect(
  { knock }: KubeCluster,
  sample: readonly NodeAddress[],
): Promise<string> {
  const problems = await Promise.all(sample.map(knock));
  if (problems.includes(null)) return 'would work, given a token that only reads';
  return problems.some((problem) => problem?.code === 'kubelet-certificate')
    ? 'reaches the kubelets, but needs certificates that it can verify'
    : "needs a route from here to the kubelets' port";
}
