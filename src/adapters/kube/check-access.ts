import { type CheckResult, fail, ok, warn } from '../../model/check-result.ts';
import { DIRECT, isAllowed, PROXY } from './access-review.ts';
import type { KubeCluster } from './connect.ts';

/** How the bot reads kubelets here, and which other way would work. It sends nothing to a kubelet. */
export async function checkAccess({
  api,
  config,
  readerToken,
}: KubeCluster): Promise<CheckResult[]> {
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
    direct:
      'needs a token that only reads and a route to the nodes, which `doctor` tries once it is set',
    none:
      config.PROMETHEUS_URL === null
        ? 'needs PROMETHEUS_URL'
        : 'would work if Prometheus passes below',
  };
  const others = Object.entries(needs).filter(([name]) => name !== mode);
  const text = others.map(([name, need]) => `\`${name}\` ${need}`).join('; ');
  return [...results, ok(`KUBELET_ACCESS is \`${mode}\`. Of the others, ${text}.`)];
}
