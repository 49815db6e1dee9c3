// The real bot, on what real kubelets said while their nodes filled and they evicted pods.
import { expect, test } from 'vitest';
import { CHANNEL, SECOND_CHANNEL, textOf } from '../../../src/demo/slack/stand-in.ts';
import { testBot } from '../../support/bot.ts';
import { botWithEviction, stagesOf } from '../../support/evictions.ts';
import { eventually, runJobsUntilIdle } from '../../support/time.ts';

const env = { ALERT_CHANNEL: SECOND_CHANNEL };

/** Each series, what filled its node, and how many pods its kubelet had evicted by `deleted`. */
const SERIES = [
  ['pod', 'batch/etl-0', 1],
  ['workloads', 'many pods together', 1],
  ['daemonset', 'logging/shipper-\\w+', 1],
  ['runtime', 'containerd', 2],
  ['kubelet', 'the kubelet', 1],
  ['host', 'a host process', 2],
  ['tmpfs', 'tmpfs', 1],
] as const;

const blaming = (cause: string) =>
  new RegExp(`^\\S+ [\\w-]+: (a leak in )?${cause} filled the node`, 'm');
const firstLine = (text: string) => text.split('\n')[0];
const textsIn = ({ messages }, channel: string): string[] =>
  messages.filter((message) => message.channel === channel).map(textOf);

async function answerTo(slack, command: string) {
  const before = textsIn(slack, CHANNEL).length;
  await slack.command(command);
  await eventually(() => textsIn(slack, CHANNEL)[before]).toBeDefined();
  return textsIn(slack, CHANNEL)[before];
}

test.each(SERIES)('%s is blamed, after the pod and the node too', async (series, cause, count) => {
  const { slack, cluster, playTo } = await botWithEviction(series, { env });
  await playTo('before');
  expect(await answerTo(slack, 'node-1')).toMatch(/^🟢/);
  expect(textsIn(slack, SECOND_CHANNEL)).toEqual([]);

  await playTo('filling');
  const warning = series === 'kubelet' ? /leak/ : new RegExp(`${cause} (is|are) filling the node`);
  expect(textsIn(slack, SECOND_CHANNEL).map(firstLine).join('\n')).toMatch(warning);

  await playTo('evicted');
  expect(firstLine(await answerTo(slack, 'node-1'))).toMatch(blaming(cause));

  await playTo('deleted');
  const answer = await answerTo(slack, 'node-1');
  expect(firstLine(answer)).toMatch(blaming(cause));
  expect(answer.includes('[Restart kubelet]')).toBe(series === 'kubelet');
  expect
    .soft(firstLine(answer))
    .toMatch(count === 1 ? /was evicted/ : `${count} pods were evicted`);

  cluster.removeNode('node-1');
  await runJobsUntilIdle();
  const afterwards = await answerTo(slack, 'node-1');
  expect(afterwards).toContain('has left the cluster');
  expect(afterwards).toMatch(blaming(cause));
});

test('a bot that first looks after the evicted pods are gone finds the same causes', async () => {
  const nodes = SERIES.map(([series]) => ({
    name: `${series}-node`,
    recording: `evictions/${series}` as const,
    snapshot: stagesOf(series).indexOf('deleted'),
  }));
  const { slack } = await testBot({ nodes });
  for (const [series, cause] of SERIES) {
    // That kubelet is not the node's largest holder, so only its growth could show that it filled it.
    const expected =
      series === 'kubelet' ? /evicted; the kubelet is leaking|leak in the kubelet/ : blaming(cause);
    expect.soft(firstLine(await answerTo(slack, `${series}-node`))).toMatch(expected);
  }
});

test('a quiet node is ok, and nobody is told of it', async () => {
  const { slack, playTo } = await botWithEviction('quiet', { env });
  await playTo('before');
  expect(await answerTo(slack, 'node-1')).toMatch(/^🟢/);
  expect(textsIn(slack, SECOND_CHANNEL)).toEqual([]);
});
