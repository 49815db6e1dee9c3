import type { NodeAddress } from '../../core/node/node.ts';
import type { Problem } from '../../core/node/problem.ts';
import type { ClusterConfig } from '../config/types.ts';
import type { Cluster } from './cluster.ts';
import { Api } from './api.ts';
import { directClient, testRoute } from './direct-client.ts';
import { caOf, loadKubeConfig } from './kubeconfig.ts';
import { kubeletSource, type SourceParts } from './kubelet-source.ts';
import { KubeNodes } from './node-directory.ts';
import { KubePods } from './pod-directory.ts';
import { proxyClient } from './proxy-client.ts';
import { ReaderToken } from './reader-token.ts';

export interface KubeCluster extends Cluster {
  readonly context: string;
  readonly readerToken: ReaderToken;
  /** What would keep `direct` from a node's kubelet, whatever the token. */
  readonly testRoute: (node: NodeAddress) => Promise<Problem | null>;
}

/** Connects to nothing yet, so that one dead cluster cannot stop the bot from starting. */
export function openKubeCluster(
  kubeconfig: string | null,
  config: ClusterConfig,
  { clock, decodeProfile }: SourceParts,
): KubeCluster {
  const { kubeConfig, context } = loadKubeConfig(kubeconfig, config.context);
  const api = new Api(kubeConfig, config.KUBELET_TIMEOUT);
  const readerToken = new ReaderToken(api, config);
  const client =
    config.KUBELET_ACCESS === 'direct'
      ? directClient(config, readerToken, caOf(kubeConfig))
      : proxyClient(api);
  return {
    name: config.name ?? OPENSHIFT_CONTEXT.exec(context)?.[1] ?? lastPartOf(context),
    context,
    config,
    api,
    readerToken,
    testRoute: (node) => testRoute(node, config, caOf(kubeConfig)),
    nodes: new KubeNodes(api, clock),
    pods: new KubePods(api),
    source: kubeletSource(client, config.SWEEP_CONCURRENCY, { clock, decodeProfile }),
  };
}

/** `oc login` writes `NAMESPACE/HOST:PORT/USER`. */
const OPENSHIFT_CONTEXT = /^[^/]*\/([\w.-]+):\d+\/./;

/** `CLUSTER/NODE` needs a name with no slash, and EKS's are `arn:aws:eks:…:cluster/NAME`. */
export function lastPartOf(context: string): string {
  return (context.split('/').findLast(Boolean) ?? 'cluster').replaceAll(/[^\w.@:-]/g, '-');
}
