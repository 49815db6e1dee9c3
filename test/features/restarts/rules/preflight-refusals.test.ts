import { expect, onTestFinished, test } from 'vitest';
import { RestartCluster } from '../../../../src/features/restarts/kube/restart-cluster.ts';
import { loadConfig } from '../../../../src/platform/config/config.ts';
import { openClusters } from '../../../../src/platform/open-clusters.ts';
import { startFaultyCluster } from '../../../support/faulty-cluster.ts';

const withSidecar = (sidecar: object, spec = {}) => [
  {
    metadata: { name: 'meshed' },
    spec: { initContainers: [{ name: 'proxy', restartPolicy: 'Always', ...sidecar }], ...spec },
  },
];
const PROBED = { startupProbe: { tcpSocket: { port: 80 } } };

test.each([
  [{ diskPressure: true }, /DiskPressure/],
  [{ pidPressure: true }, /PIDPressure/],
  [{ memoryPressure: true }, /^allowed$/],
  [{ labels: { 'node-role.kubernetes.io/etcd': 'true' } }, /etcd.*`control-plane`/],
  [{ version: 'v1.35.0', pods: withSidecar(PROBED) }, /default\/meshed.*1\.35\.4/],
  [{ version: 'v1.35.3-eks-1', pods: withSidecar(PROBED) }, /default\/meshed/],
  [{ version: 'v1.35.4', pods: withSidecar(PROBED) }, /^allowed$/],
  [{ version: 'v1.35.10', pods: withSidecar(PROBED) }, /^allowed$/],
  [{ version: 'v1.35.3', pods: withSidecar({}) }, /^allowed$/],
  [{ version: 'v1.35.3', pods: withSidecar(PROBED, { restartPolicy: 'Never' }) }, /^allowed$/],
])('a restart of a node with %j: %s', async (spec, outcome) => {
  const cluster = await startFaultyCluster({ nodes: [{ name: 'a', ...spec }] });
  const [kube] = await openClusters(loadConfig({ KUBECONFIG: cluster.kubeconfig }));
  onTestFinished(async () => {
    kube.api.close();
    await cluster.close();
  });
  for (const purpose of ['preview', 'launch'] as const) {
    const inspection = new RestartCluster(kube).preflight('a', purpose);
    expect(await inspection.then(() => 'allowed', String)).toMatch(outcome);
  }
});
