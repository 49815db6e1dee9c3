import { type Clock, SYSTEM_CLOCK } from '../clock.ts';
import type { Config } from '../config.ts';
import { withPrometheus } from '../prometheus/with-prometheus.ts';
import { Api } from './api.ts';
import type { Cluster } from './cluster.ts';
import { loadKubeConfig } from './kubeconfig.ts';
import { NodeDirectory } from './node-directory.ts';
import { proxySource } from './proxy-source.ts';

/** Connects to nothing yet, so that one dead cluster cannot stop the bot from starting. */
export function openClusters(
  { KUBECONFIG, clusters }: Pick<Config, 'KUBECONFIG' | 'clusters'>,
  clock: Clock = SYSTEM_CLOCK,
): Cluster[] {
  return clusters.map((config) => {
    const { kubeConfig, context } = loadKubeConfig(KUBECONFIG, config.context);
    const name = config.name ?? typableName(context);
    const api = new Api(kubeConfig, config.KUBELET_TIMEOUT);
    const proxy = proxySource(api, config.SWEEP_CONCURRENCY, clock);
    const kubelets = withPrometheus(proxy, name, config, clock);
    return { name, config, api, nodes: new NodeDirectory(api, clock), kubelets };
  });
}

/** `CLUSTER/NODE` needs a name with no slash, and EKS's are `arn:aws:eks:…:cluster/NAME`. */
function typableName(context: string): string {
  return (context.split('/').findLast(Boolean) ?? 'cluster').replaceAll(/[^\w.@:-]/g, '-');
}
