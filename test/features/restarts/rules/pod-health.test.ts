import { expect, onTestFinished, test } from 'vitest';
import { healthOfPods, podsOn } from '../../../../src/features/restarts/kube/pod-health.ts';
import { readyPodsOf } from '../../../../src/features/restarts/rules/pod-health.ts';
import { loadConfig } from '../../../../src/platform/config/config.ts';
import { openClusters } from '../../../../src/platform/open-clusters.ts';
import { startFaultyCluster } from '../../../support/faulty-cluster.ts';

const podOf = (
  kind: string | null,
  name: string,
  { metadata = {}, spec = {}, ...status } = {},
) => ({
  metadata: {
    name,
    uid: name,
    ownerReferences: kind ? [{ kind, name: 'app', controller: true }] : [],
    ...metadata,
  },
  spec: { ...(kind === 'Job' && { restartPolicy: 'Never' }), ...spec },
  status,
});
const PENDING = { phase: 'Pending' };
const UNSCHEDULED = { ...PENDING, spec: { nodeName: undefined } };
const ELSEWHERE = { spec: { nodeName: 'node-2' } };
const DELETED = { metadata: { deletionTimestamp: '2027-01-01T00:00:00Z' } };

test.each([
  ['made again, and not ready', 'StatefulSet', { new: PENDING }, 1, 'not-ready'],
  [
    'the same, without the right to read scales',
    'StatefulSet',
    { new: PENDING },
    null,
    'not-ready',
  ],
  ['not made again', 'StatefulSet', { sibling: ELSEWHERE }, 2, 'not-ready'],
  ['being deleted, and still wanted', 'StatefulSet', { old: DELETED }, 1, 'not-ready'],
  ['made again, and ready', 'StatefulSet', { new: {} }, 1, undefined],
  ['scaled down', 'StatefulSet', { sibling: ELSEWHERE }, 1, undefined],
  [
    'scaled down, and killed on its way out',
    'ReplicaSet',
    { old: { ...DELETED, phase: 'Failed' } },
    0,
    undefined,
  ],
  [
    'replaced elsewhere, and not ready',
    'ReplicaSet',
    { new: { ...ELSEWHERE, ...PENDING } },
    1,
    'not-ready',
  ],
  ['replaced elsewhere, and ready', 'ReplicaSet', { new: ELSEWHERE }, 1, undefined],
  ['rejected', 'ReplicaSet', { old: { phase: 'Failed', reason: 'OutOfcpu' } }, 1, 'failed'],
  ['replaced by one that fits nowhere', 'DaemonSet', { new: UNSCHEDULED }, null, 'not-ready'],
  [
    'removed, while a sibling is unwell',
    'DaemonSet',
    { sibling: { ...ELSEWHERE, ...PENDING } },
    null,
    undefined,
  ],
  ["replaced by an operator's, not ready", 'Kafka', { new: UNSCHEDULED }, null, 'not-ready'],
  ['completed', 'Job', { old: { phase: 'Succeeded' }, next: PENDING }, null, undefined],
  ['failed by itself', 'Job', { old: { phase: 'Failed' } }, null, undefined],
  ['rejected', 'Job', { old: { phase: 'Failed', reason: 'NodeAffinity' } }, null, 'failed'],
  ['deleted', null, {}, null, undefined],
])('a pod that was %s (%s)', async (_, kind, after, replicas, fate) => {
  const cluster = await startFaultyCluster({
    nodes: [{ name: 'node-1', pods: [podOf(kind, 'old')] }],
  });
  const [{ api }] = await openClusters(loadConfig({ KUBECONFIG: cluster.kubeconfig }));
  onTestFinished(() => (api.close(), cluster.close()));
  const before = readyPodsOf(await podsOn(api, 'node-1'));

  const pods = Object.entries(after).map(([name, change]) => podOf(kind, name, change));
  cluster.changeNode('node-1', { pods });
  const resource = `${kind?.toLowerCase()}s`;
  // Go leaves a zero out.
  const scale = { spec: { replicas: replicas || undefined }, status: {} };
  cluster.objects.set(`/apis/apps/v1/namespaces/default/${resource}/app/scale`, scale);
  if (replicas === null) cluster.denied.add(`get ${resource}/scale`);
  expect([before.length, (await healthOfPods(api, 'node-1', before)).get('old')]).toEqual([
    1,
    fate,
  ]);
});
