import type { ClusterConfig } from '../../model/settings.ts';
import type { Cluster } from '../../services/ports/cluster.ts';
import { Api } from './api.ts';
import { loadKubeConfig } from './kubeconfig.ts';
import { KubeNodes } from './node-directory.ts';
import { KubePods } from './pod-directory.ts';
import { type ProxyParts, proxySource } from './proxy-source.ts';

export interface KubeCluster extends Cluster {
  readonly context: string;
  readonly api: Api;
}

/** Connects to nothing yet, so that one dead cluster cannot stop the bot from starting. */
export function openKubeCluster(
  kubeconfig: string | null,
  config: ClusterConfig,
  { clock, decodeProfile }: ProxyParts,
): KubeCluster {
  const { kubeConfig, context } = loadKubeConfig(kubeconfig, config.context);
  const api = new Api(kubeConfig, config.KUBELET_TIMEOUT);
  return {
    name: config.name ?? typableName(context),
    context,
    config,
    api,
    nodes: new KubeNodes(api, clock),
    pods: new KubePods(api),
    sources: { kubelet: proxySource(api, config.SWEEP_CONCURRENCY, { clock, decodeProfile }) },
  };
}

/** `CLUSTER/NODE` needs a name with no slash, and EKS's are `arn:aws:eks:…:cluster/NAME`. */
function typableName(context: string): string {
  return (context.split('/').findLast(Boolean) ?? 'cluster').replaceAll(/[^\w.@:-]/g, '-');
}
