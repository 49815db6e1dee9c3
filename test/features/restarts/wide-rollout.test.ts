import { expect, test } from 'vitest';
import { textOf } from '../../../src/demo/slack/stand-in.ts';
import { LEAKING, testBot } from '../../support/bot.ts';
import { eventually, useTestTime } from '../../support/time.ts';

const nameOf = (index: number) => `node-${String(index).padStart(3, '0')}`;

test(
  'one approval covers a whole cause, although its worst 50 nodes are cordoned',
  { timeout: 180_000 },
  async () => {
    const nodes = Array.from({ length: 110 }, (_, index) => ({
      ...LEAKING,
      name: nameOf(index),
      cordoned: index < 50,
      uid: nameOf(index),
      stretch: 75,
      availableBytes: index < 50 ? 2e8 : 2e9,
      pods: [{}],
    }));
    const env = {
      // Three profiles prove the leak of all, which spares the test 110.
      SWEEP_MAX_PROFILES: '3',
      RESTART_CONCURRENCY: '10',
      ROLLOUT_CONCURRENCY: '10%',
    };
    const { slack, ask, press, cluster } = await testBot({ nodes, env, withPast: true });
    const fleet = await ask('all', /Plan 110 restarts/);
    const offer = await press(fleet, 'restart.review', /Restart 60 kubelets, 6 at a time/);
    expect(textOf(offer)).toMatch(
      /One node goes first, and then 6 at a time. That takes about 3 minutes/,
    );
    expect(textOf(offer)).toMatch(/This node is cordoned[^]*10 nodes will get the pre-flight only/);
    const list = () =>
      slack.messages.flatMap(({ files }) => files).find(({ name }) => name === 'rollout.csv');
    await eventually(list).toBeDefined();
    expect(list()!.bytes.toString().trim().split('\r\n')).toHaveLength(111);

    const [from, startMs] = [cluster.requests.length, useTestTime().nowMs()];
    await slack.click(offer, 'restart.approve');
    await eventually(() => cluster.restarts.length).toBeGreaterThan(5);
    await slack.click(offer, 'restart.stop');
    // A stop that meets a launch leaves that restart open until its deadline has passed.
    await eventually(() => textOf(offer), { timeout: 240_000 }).toMatch(
      /Rolling restart stopped: \d+ of 60 kubelets restarted/,
    );
    const seconds = (useTestTime().nowMs() - startMs) / 1000;
    expect(textOf(offer)).toContain(`: ${cluster.restarts.length} of 60`);
    expect(cluster.restarts.filter(({ node }) => node < nameOf(50))).toEqual([]);
    expect(cluster.restarts[1]!.atMs).toBeGreaterThan(cluster.restarts[0]!.backAtMs!);

    const calls = cluster.requests.slice(from);
    expect(calls.filter(({ path }) => path === '/api/v1/nodes').length).toBeLessThan(
      2 + seconds / 30,
    );
    expect(offer.edits.length).toBeLessThanOrEqual(4 + Math.ceil(seconds / 5));
  },
);

test("verifying a restart lists the node's pods once, not all through the settling", async () => {
  const { slack, ask, cluster } = await testBot({ env: { RESTART_SETTLE: '2s' } });
  const request = await ask('restart node-2', /needs approval/);
  await slack.click(request, 'restart.approve');
  await eventually(() => textOf(request)).toMatch(/kubelet restarted/);
  const after = cluster.requests.filter(({ atMs }) => atMs > cluster.restarts[0]!.atMs);
  expect(after.filter(({ path }) => path === '/api/v1/pods')).toHaveLength(1);
});
