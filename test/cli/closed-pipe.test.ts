import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { startFaultyCluster } from '../support/faulty-cluster.ts';
import { testBackend } from '../support/stores.ts';

test('doctor fails for want of a Slack token even if nobody reads its output, as after `| head`', async () => {
  const cluster = await startFaultyCluster({ nodes: [{ name: 'a' }] });
  onTestFinished(cluster.close);
  const env = { ...(await testBackend('sqlite')).env, KUBECONFIG: cluster.kubeconfig };
  const child = spawn(process.execPath, ['dist/cli/main.js', 'doctor'], { env });
  child.stdout.destroy();
  expect(await once(child, 'exit')).toEqual([2, null]);
});
