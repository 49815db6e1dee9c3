import { expect, onTestFinished, test } from 'vitest';
import { textOf } from '../../src/demo/slack/stand-in.ts';
import { labBot } from './lab-bot.ts';
import { apply, kubectl, lab, namespace, onNode, sleeper } from './lab.ts';

const NODE = 'node-4';
const NAMESPACE = 'e2e-batch';

/** Holds 600 MiB, which leaves a node of 700 MiB less than the kubelet's threshold. */
const FILL = '{ head -c 629145600 /dev/zero; sleep 600; } | tail';

const evictions = () =>
  kubectl('get', 'events', '-n', NAMESPACE, '--field-selector=reason=Evicted');

test('a pod with no limit that fills a node is evicted, and the first line names it', async () => {
  await lab(['small', NODE, '700']);
  // A new kubelet forgets the pressure and the eviction, which other tests must not meet.
  onTestFinished(async () => {
    await kubectl('delete', 'statefulsets,pods,events', '--all', '-n', NAMESPACE, '--force');
    await onNode(NODE, 'umount /proc/meminfo && systemctl restart kubelet');
    await kubectl('wait', '--for=condition=MemoryPressure=False', `node/${NODE}`);
  });
  // A bot that has run for a while knows the node from before the pod.
  const { ask } = await labBot();
  await ask(NODE, /node-4: /);
  const { metadata, spec } = sleeper('etl', NODE, {}, { command: ['sh', '-c', FILL] });
  const { labels } = metadata;
  const { nodeName, ...scheduled } = spec;
  const nodeSelector = { 'kubernetes.io/hostname': nodeName };
  await apply(namespace(NAMESPACE), {
    apiVersion: 'apps/v1',
    kind: 'StatefulSet',
    metadata: { name: 'etl', namespace: NAMESPACE },
    spec: {
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { ...scheduled, nodeSelector } },
    },
  });
  await expect.poll(evictions).toContain('The node was low on resource: memory');

  // The kubelet counts the eviction only once the pod has gone. Its event gives no limit, so that is
  // known only if a check happened to see the pod.
  const check = async () => textOf(await ask(NODE, /node-4: /));
  await expect
    .poll(check, { interval: 5000 })
    .toMatch(/^🚨 node-4: e2e-batch\/etl-0 filled the node, and was evicted\n.*no request/);
  expect(await check()).not.toContain('[Restart kubelet]');
});
