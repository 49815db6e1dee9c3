import { expect, onTestFinished, test } from 'vitest';
import { APPROVER, textOf } from '../../src/demo/slack/stand-in.ts';
import type { Restartable } from '../../src/core/node/node-process.ts';
import { restartPod } from '../../src/features/restarts/rules/restart-pod.ts';
import { renderChart } from '../support/chart.ts';
import { labBot, runPod } from './lab-bot.ts';
import {
  LAB_IMAGE,
  RESTART_NAMESPACE,
  apply,
  kubectl,
  kubeletStarts,
  lab,
  namespace,
  onNode,
  restartPods,
  sleeper,
} from './lab.ts';

const NODE = 'node-3';
const DROP_IN = '/etc/systemd/system/containerd.service.d';

/** Counted from containerd's own log, so it owes nothing to the bot. */
const runtimeStarts = async () =>
  Number(await onNode(NODE, `grep -c 'msg="starting containerd"' /var/log/containerd.log`));

test('containerd is restarted by one click, once, with its pods and kubelet untouched', async () => {
  await runPod(sleeper('bystander', NODE));
  const container = () =>
    kubectl(
      'get',
      'pod',
      'bystander',
      '-o',
      'jsonpath={.status.containerStatuses[0].containerID} {.status.containerStatuses[0].state}',
    );
  const [starts, ...untouched] = await Promise.all([
    runtimeStarts(),
    kubeletStarts(NODE),
    container(),
  ]);

  const { slack, ask } = await labBot({ RESTART_RUNTIME: 'true' });
  const request = await ask(`restart ${NODE} --runtime`, /\[Restart containerd\]/);
  await slack.click(request, 'restart.approve');
  await expect.poll(() => textOf(request)).toMatch(/containerd restarted|not restarted|failed/);
  expect(textOf(request)).toMatch(/containerd restarted, approved by[^]* (\d+) of \1 pods? ready/);
  console.info(textOf(request));

  await expect.poll(restartPods).toBe('');
  expect(await Promise.all([runtimeStarts(), kubeletStarts(NODE), container()])).toEqual([
    starts + 1,
    ...untouched,
  ]);
  await kubectl('exec', 'bystander', '--', 'true');
});

test("containerd's script refuses a newer process, and a unit that would kill its containers", async () => {
  await onNode(
    NODE,
    `mkdir -p ${DROP_IN}; printf '[Service]\\nKillMode=mixed\\n' >${DROP_IN}/e2e.conf; systemctl daemon-reload`,
  );
  onTestFinished(async () => {
    await onNode(NODE, `rm ${DROP_IN}/e2e.conf; systemctl daemon-reload`);
    await kubectl('delete', 'pods', '--all', '--force', '-n', RESTART_NAMESPACE);
  });
  const soon = Date.now() + 600_000;
  const pod = (exit: number, startedByMs: number) =>
    restartPod(
      {
        requestId: `f${exit}`.padStart(16, '0'),
        nodeName: NODE,
        component: 'runtime',
        deadlineMs: soon,
        startedByMs,
      },
      {
        RESTART_NAMESPACE,
        RESTART_IMAGE: LAB_IMAGE,
        RESTART_PRIORITY_CLASS: null,
        RESTART_UNIT: null,
      },
    );
  const before = await runtimeStarts();
  await apply(pod(11, 0), pod(14, soon));
  const exits = 'jsonpath={.items[*].status.containerStatuses[0].state.terminated.exitCode}';
  await expect
    .poll(() => kubectl('get', 'pods', '-n', RESTART_NAMESPACE, '-o', exits))
    .toBe('11 14');
  expect(await runtimeStarts()).toBe(before);
});

test("the chart's policy admits containerd's script only with `restarts.runtime`, and only for that unit", async () => {
  const own = 'e2e-runtime-policy';
  await apply(namespace(own));
  onTestFinished(async () => {
    await kubectl(
      'delete',
      'validatingadmissionpolicies,validatingadmissionpolicybindings',
      '-l',
      'app.kubernetes.io/instance=kubelet-check',
    );
  });
  async function install(runtime: boolean) {
    const restarts = {
      enabled: true,
      approvers: [APPROVER],
      namespace: own,
      image: LAB_IMAGE,
      runtime,
    };
    const { objects } = await renderChart({ restarts });
    await apply(...objects.filter(({ kind }) => kind.startsWith('ValidatingAdmission')));
  }
  function tryPod(component: Restartable, unit: string) {
    const order = { requestId: '0'.repeat(16), nodeName: NODE, deadlineMs: 0, startedByMs: 0 };
    const pod = restartPod(
      { ...order, component },
      { RESTART_NAMESPACE: own, RESTART_IMAGE: LAB_IMAGE },
    );
    pod.spec!.containers[0]!.args![2] = unit;
    return lab(['kubectl', 'create', '--dry-run=server', '-f', '-'], {
      input: JSON.stringify(pod),
    }).catch(String);
  }

  await install(false);
  await expect.poll(() => tryPod('runtime', 'containerd')).toContain('needs restarts.runtime');
  await install(true);
  await expect.poll(() => tryPod('runtime', 'containerd')).toContain('created (server dry run)');
  expect(await tryPod('kubelet', 'kubelet')).toContain('created (server dry run)');
  // The kubelet's script lacks the guard on KillMode.
  expect(await tryPod('kubelet', 'containerd')).toContain('the unit must be');
  expect(await tryPod('runtime', 'kubelet')).toContain('the unit must be');
});
