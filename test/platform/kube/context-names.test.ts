import { readFileSync, writeFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { startReplayCluster } from '../../../src/demo/cluster/replay-cluster.ts';
import { APPROVER, textOf } from '../../../src/demo/slack/stand-in.ts';
import { loadConfig } from '../../../src/platform/config/config.ts';
import { openClusters } from '../../../src/platform/open-clusters.ts';
import { LEAKING, runApp, testBot } from '../../support/bot.ts';

const OPENSHIFT = 'default/api-prod-example-com:6443/kube:admin';

test.each([
  ['arn:aws:eks:eu-west-1:123456789012:cluster/prod', 'prod'],
  [OPENSHIFT, 'api-prod-example-com'],
  ['shop/api-prod-example-com:6443/system:serviceaccount:shop:bot', 'api-prod-example-com'],
])('the context %s is the cluster %s', async (context, name) => {
  const replay = await startReplayCluster({ nodes: [], context });
  onTestFinished(() => replay.close());
  const clusters = await openClusters(loadConfig({ KUBECONFIG: replay.kubeconfig }));
  expect(clusters).toMatchObject([{ name }]);
});

test("a pause that was stored under the name of OpenShift's user still holds", async () => {
  const { app, env, cluster, ask } = await testBot({
    nodes: [LEAKING],
    env: { CLUSTERS: 'kube:admin=replay' },
  });
  await ask('pause', /paused/, { user: APPROVER });
  await app.stop();

  const renamed = readFileSync(cluster.kubeconfig, 'utf8').replaceAll('"replay"', `"${OPENSHIFT}"`);
  writeFileSync(cluster.kubeconfig, renamed);
  await runApp({ ...env, CLUSTERS: undefined });
  expect(textOf(await ask('restart node-1', /paused/))).toContain('in kube:admin are paused');
});
