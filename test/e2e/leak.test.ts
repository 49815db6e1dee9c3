import { expect, test } from 'vitest';
import { CHANNEL, NON_APPROVER, textOf } from '../../src/demo/slack/stand-in.ts';
import { MIB } from '../../src/core/node/units.ts';
import { kubectl, kubeletStarts, restartPods } from './lab.ts';
import { checkInLab as check, labBot } from './lab-bot.ts';
import { LEAKING_PODS } from './leaking-node.ts';
import { FULL, hasTurn } from './rotation.ts';

const containers = () =>
  kubectl(
    'get',
    'pods',
    '-l',
    'e2e=load',
    '-o',
    'jsonpath={.items[*].status.containerStatuses[0].state.running.startedAt}',
  );

// A restart ends the leak, which takes minutes to grow again. So one way to the button runs at a time.
test.for([
  { where: 'summary', runs: FULL || !hasTurn('digest-button') },
  { where: 'digest', runs: hasTurn('digest-button') },
])(
  'a real leak is found, and one click on its $where restarts that kubelet',
  { timeout: 1_200_000 },
  async ({ where, runs }, { skip }) => {
    skip(!runs);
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
    expect(before[2].split(' ')).toHaveLength(LEAKING_PODS);

    await press(summary, 'restart.approve', /not an approver/, { user: NON_APPROVER });
    await slack.click(where === 'digest' ? digest : summary, 'restart.approve');
    await expect.poll(() => textOf(summary)).toMatch(/🟡 node-1: kubelet restarted, approved by/);
    expect(textOf(summary)).toContain(`${LEAKING_PODS} of ${LEAKING_PODS} pods ready`);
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
);
