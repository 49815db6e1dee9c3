import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { SECOND_CHANNEL, textOf } from '../../src/demo/slack/stand-in.ts';
import { MINUTE_MS } from '../../src/core/node/units.ts';
import { runCli } from '../support/bot-process.ts';
import { labBot, runPod } from './lab-bot.ts';
import { apply, kubectl, labKubeconfig, onNode, sleeper } from './lab.ts';
import { FULL, hasTurn } from './rotation.ts';

const NODE = 'node-3';

async function problems() {
  const env = { KUBECONFIG: labKubeconfig(), KUBELET_TIMEOUT: '4s' };
  const { stdout } = await runCli(['check', NODE, '--json'], env);
  return JSON.parse(stdout)
    .nodeProblems.map(({ code, text }) => `${code}: ${text}`)
    .join('\n');
}

async function freezeContainerd() {
  const signal = (name: string) =>
    onNode(NODE, `systemctl kill --kill-who=main -s ${name} containerd`);
  await signal('STOP');
  onTestFinished(async () => {
    await signal('CONT');
    await expect.poll(problems).toBe('');
  });
}

test('a frozen containerd is named as the cause', async () => {
  await freezeContainerd();
  await expect.poll(problems).toMatch(/^runtime-down: .*containerd/);
  const { ask } = await labBot({ KUBELET_TIMEOUT: '4s' });
  const summary = await ask(NODE, /🚨 node-3: containerd is (not answering|down)/);
  expect(textOf(summary)).toContain('Restarting the kubelet would not help');
});

// The Node takes two minutes to say so itself.
test.runIf(hasTurn('not-ready'))('and so is one that has made its node NotReady', async () => {
  await freezeContainerd();
  const { ask } = await labBot({ KUBELET_TIMEOUT: '4s' });
  await expect.poll(problems, { timeout: 4 * MINUTE_MS }).toContain('container runtime is down');
  await ask('all', /🚨 node-3: containerd is down, NotReady/);
  expect(textOf(await ask(`restart ${NODE}`, /containerd/))).not.toContain('restart kubelet');
});

test('a pod that is OOM-killed at its own limit is named', async () => {
  const greedy = { command: ['tail', '/dev/zero'], resources: { limits: { memory: '32Mi' } } };
  await apply(sleeper('greedy', NODE, {}, greedy));
  onTestFinished(async () => {
    await kubectl('delete', 'pod', 'greedy', '--force');
  });
  await expect
    .poll(problems)
    .toMatch(/^oom-killed: `default\/greedy` was OOM-killed at its own limit of 32 MiB/);
});

// A trend takes a quarter of an hour.
test.runIf(FULL)(
  "containerd's real exec leak is found by a sweep",
  async () => {
    await runPod(sleeper('target', NODE));
    const alerts = { ALERT_CHANNEL: SECOND_CHANNEL, ALERT_MIN_SEVERITY: 'low' };
    const { slack } = await labBot({ ...alerts, SWEEP_INTERVAL: '5s', SWEEP_MAX_PROFILES: '0' });
    const alert = () =>
      slack.messages.map(textOf).find((text) => text.includes('containerd is leaking'));
    for (let execs = 0; execs < 2000 && !alert(); execs++) {
      await Promise.all([kubectl('exec', 'target', '--', 'true'), sleep(800)]);
    }
    expect(alert()).toMatch(/node-3: containerd is leaking memory[^]*upgrade to v1.6.36/);
    console.info(alert());
  },
  45 * MINUTE_MS,
);
