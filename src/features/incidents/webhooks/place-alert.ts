import type { Problem } from '../../../core/node/problem.ts';
import { MINUTE_MS } from '../../../core/node/units.ts';
import { clustersLabelled } from '../../../platform/access/clusters.ts';
import type { Cluster } from '../../../platform/kube/cluster.ts';
import {
  followClues,
  NO_POD_RIGHT,
  type NodeRepository,
  type SearchPods,
} from '../../nodes/index.ts';
import type { Place, ReceivedAlert } from '../rules/webhook-inbox.ts';

/** How long an alert waits for an API server that does not answer. */
const PATIENCE_MS = 30 * MINUTE_MS;

interface Means {
  readonly searchPods: SearchPods;
  readonly nodes: Pick<NodeRepository, 'lastKnown'>;
  readonly nowMs: number;
}

interface Home {
  readonly cluster: Cluster;
  readonly node: { readonly name: string };
}

/** An alert's node; or why it has none; or null if that cannot be told yet. */
export async function placeAlert(
  all: readonly Cluster[],
  alert: ReceivedAlert,
  { searchPods, nodes, nowMs }: Means,
): Promise<Place | Problem | null> {
  if (alert.clues.length === 0) return NO_NODE;
  const { label, fallback: inUrl } = alert.cluster;
  // A node of another cluster may have the same name as one here.
  const clusters = clustersLabelled(all, label).filter(
    ({ name }) => inUrl === null || name === inUrl,
  );
  if (clusters.length === 0)
    return inUrl && label ? disagreement(label, inUrl) : strangeCluster(all, label ?? inUrl);
  const { nodes: live, problem } = await followClues(clusters, alert.clues, searchPods);
  const mayPass = problem && problem !== NO_POD_RIGHT;
  const [found, another] =
    live.length > 0 || mayPass ? live : await leftUnwell(nodes, clusters, alert);
  if (another) return AMBIGUOUS;
  if (!found) {
    return mayPass && nowMs - alert.receivedAtMs < PATIENCE_MS ? null : (problem ?? UNKNOWN_NODE);
  }
  if (found.cluster.config.ALERT_CHANNEL === null) return NO_CHANNEL;
  return { cluster: found.cluster.name, node: found.node.name, isCertain: problem === null };
}

/** An autoscaler can replace a sick node before its alert arrives. Of one that left well there is nothing to say. */
async function leftUnwell(
  nodes: Means['nodes'],
  clusters: readonly Cluster[],
  { clues }: ReceivedAlert,
): Promise<Home[]> {
  const names = new Set(clues.filter(({ kind }) => kind === 'node').map(({ name }) => name));
  const homes: Home[] = [];
  for (const cluster of clusters) {
    for (const name of names) {
      const departed = await nodes.lastKnown({ cluster: cluster.name, node: name });
      if (departed?.episodes.length) homes.push({ cluster, node: { name } });
    }
  }
  return homes;
}

export const CLUSTERS_DISAGREE = 'clusters-disagree';

function disagreement(label: string, inUrl: string): Problem {
  return {
    code: CLUSTERS_DISAGREE,
    cause: `Its label names the cluster \`${label}\`, and the webhook's URL names \`${inUrl}\`.`,
    next: "If they are one cluster, add the label's name to its ALERT_CLUSTER_NAMES. If not, take `?cluster=` off the URL.",
  };
}

function strangeCluster(all: readonly Cluster[], name: string | null): Problem {
  return {
    code: 'unknown-cluster',
    cause: `It is of the cluster \`${name}\`, and the bot serves ${all.map((each) => each.name).join(', ')}.`,
    next: "If that is one of them under another name, add the name to that cluster's ALERT_CLUSTER_NAMES.",
  };
}

const NO_NODE: Problem = {
  code: 'no-node',
  cause: 'None of its labels names a node or a pod.',
  next: 'Leave it out of the route, or give it a `node` label.',
};

const UNKNOWN_NODE: Problem = {
  code: 'unknown-node',
  cause: 'No node or pod goes by the names in its labels.',
  next: 'If the node still exists, give the alert a `node` label.',
};

const AMBIGUOUS: Problem = {
  code: 'ambiguous-node',
  cause: 'Its labels fit several nodes.',
  next: "Give it `cluster` and `node` labels, or end the webhook's URL with `?cluster=NAME`.",
};

const NO_CHANNEL: Problem = {
  code: 'no-channel',
  cause: 'Its cluster has no ALERT_CHANNEL.',
  next: 'Set one.',
};
