import { expect, test } from 'vitest';
import { CHANNEL, NON_APPROVER, textOf } from '../../src/demo/slack/stand-in.ts';
import { MIB } from '../../src/core/node/units.ts';
import { runCli } from '../support/bot-process.ts';
import { FULL, kubectl, kubeletStarts, labKubeconfig, restartPods } from './lab.ts';
import { labBot } from './lab-bot.ts';

const check = async (node: string) => {
  const { status, stdout } = await runCli(['check', node, '--json'], {
    KUBECONFIG: labKubeconfig(),
  });
  return { exitStatus: status, ...JSON.parse(stdout) };
};

const containers = () =>
  kubectl(
    'get',
    'pods',
    '-l',
    'e2e=load',
    '-o',
    'jsonpath={.items[*].status.containerStatuses[0].state.running.startedAt}',
  );

// The leak takes minutes to grow, so the second way to the button runs only with E2E_FULL.
test.each(FULL ? ['summary', 'digest'] : ['summary'])(
  'a real leak is found, and one click on its %s restarts that kubelet',
  async (where) => {
    await expect
      .poll(async () => (await check('node-1')).leak?.bytes ?? 0, {
        timeout: 900_000,
        interval: 10_000,
      })
      .toBeGreaterThanOrEqual(8 * MIB);
    const leaking = await check('node-1');
    expect(leaking).toMatchObject({
      exitStatus: 1,
      status: 'trouble',
      verdict: 'leak',
      leak: { id: 'pod-sync-context' },
    });
    expect(leaking.leak.site).toMatch(/startPodSync$/);
    expect(await check('node-2')).toMatchObject({ exitStatus: 0, verdict: 'healthy', leak: null });

    const digestEnv = {
      SWEEP_INTERVAL: '10s',
      DIGEST_CHANNEL: CHANNEL,
      DIGEST_SCHEDULE: '* * * * *',
    };
    const { slack, ask, seen, press } = await labBot({ ...digestEnv, RESTART_SETTLE: '20s' });
    const digest = await seen(/context leaks on every pod sync[^]*\[Restart node-1\]/i);
    const summary = await ask('node-1', /node-1: the kubelet is leaking[^]*startPodSync/);
    await ask('node-2', /node-2: the kubelet is healthy/);
    const before = [
      await kubeletStarts('node-1'),
      await kubeletStarts('node-2'),
      await containers(),
    ] as const;
    expect(before[2].split(' ')).toHaveLength(70);

    await press(summary, 'restart.approve', /not an approver/, { user: NON_APPROVER });
    await slack.click(where === 'digest' ? digest : summary, 'restart.approve');
    await expect
      .poll(() => textOf(summary))
      .toMatch(/🟡 node-1: kubelet restarted, approved by[^]*70 of 70 pods ready/);
    console.info(textOf(summary));

    await expect.poll(restartPods).toBe('');
    expect([
      await kubeletStarts('node-1'),
      await kubeletStarts('node-2'),
      await containers(),
    ]).toEqual([before[0] + 1, before[1], before[2]]);
    const [, rssBefore, rssAfter] = /RSS (\d+) MiB → (\d+) MiB/.exec(textOf(summary))!.map(Number);
    expect(rssAfter).toBeLessThan(rssBefore!);
  },
  1_200_000,
);
