import { expect, onTestFinished, test } from 'vitest';
import { APPROVER } from '../../src/demo/slack/stand-in.ts';
import { startDemo } from '../../src/demo/start-demo.ts';
import { actionsOf, chatWith, LEAKING } from '../support/bot.ts';
import { startFaultyCluster } from '../support/faulty-cluster.ts';

test('on a real cluster, the demo sees a begun restart through before it ends', async () => {
  const cluster = await startFaultyCluster({ nodes: [LEAKING], downtimeMs: 1500 });
  onTestFinished(cluster.close);
  const awaited: string[] = [];
  const env = { KUBECONFIG: cluster.kubeconfig, RESTART_SETTLE: '0' };
  const demo = await startDemo({ real: { env, onWait: (node) => awaited.push(node) } });
  onTestFinished(demo.stop);
  const request = await chatWith(demo.slack).ask('restart node-1', /needs approval/);
  await demo.slack.click(request, actionsOf(request)[0], { user: APPROVER });
  await expect.poll(() => cluster.restarts).toHaveLength(1);

  await demo.stop();
  expect(awaited).toEqual(['node-1']);
  expect(cluster.restarts[0].backAtMs).not.toBeNull();
  expect(cluster.pods).toEqual([]);
});
