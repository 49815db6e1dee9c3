import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { BOT_ENV, HEALTHY, LEAKING, testSlack } from '../support/bot.ts';
import { runCli, spawnBot } from '../support/bot-process.ts';
import { startFaultyCluster } from '../support/faulty-cluster.ts';

const cluster = await startFaultyCluster({
  nodes: [LEAKING, HEALTHY, { name: 'dead', failure: 'down' }],
});
const folder = mkdtempSync(join(tmpdir(), 'kubelet-check-cli-'));
const env = { KUBECONFIG: cluster.kubeconfig };
afterAll(async () => {
  await cluster.close();
  rmSync(folder, { recursive: true });
});

describe('check', () => {
  test('exits 1 on a leak, 0 on a healthy node and 2 on one that it cannot measure', async () => {
    const report = join(folder, 'report');
    const leak = await runCli(['check', 'node/NODE-1', '--json', '--report', report], env);
    expect([leak.status, JSON.parse(leak.stdout)]).toMatchObject([
      1,
      { cluster: 'replay', node: 'node-1', verdict: 'leak', leak: { id: 'pod-sync-context' } },
    ]);
    expect(readdirSync(report)).toEqual(['flame-graph.png', 'report.md']);
    const flags = ['--kubeconfig', cluster.kubeconfig, '--context', 'replay'];
    expect(await runCli(['check', 'node-2', ...flags])).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/healthy/),
    });
    expect(await runCli(['check', 'dead'], env)).toMatchObject({
      status: 2,
      stdout: expect.stringMatching(/kubelet is down/),
    });
  });

  test('suggests a name, and a usage error is not taken for a leak', async () => {
    expect(await runCli(['check', 'nod-1'], env)).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/Did you mean node-1/),
    });
    expect((await runCli(['check'])).status).toBe(2);
  });
});

test('what capture saves, analyze judges alike', async () => {
  const saved = (await runCli(['capture', 'node-1', join(folder, 'captures')], env)).stdout.trim();
  expect(readdirSync(saved)).toEqual(
    expect.arrayContaining(['configz.json', 'heap.pb.gz', 'metrics.txt', 'node.json']),
  );
  const { status, stdout } = await runCli(['analyze', join(folder, 'captures'), '--json']);
  expect([status, JSON.parse(stdout)]).toMatchObject([
    1,
    { node: 'node-1', kubeletVersion: 'v1.36.1', leak: { id: 'pod-sync-context' } },
  ]);
});

describe('serve', () => {
  const SLACK_API_URL = 'http://127.0.0.1:1/api/';

  test.each([
    [{}, /SLACK_BOT_TOKEN is not set[^]*OAuth & Permissions/],
    [{ SLACK_BOT_TOKEN: 'xoxb-1' }, /SLACK_APP_TOKEN[^]*connections:write/],
    [
      { SLACK_BOT_TOKEN: 'xapp-s3cret', DIGEST_CHANNEL: '#sre' },
      /SLACK_BOT_TOKEN is malformed[^]*DIGEST_CHANNEL is "#sre"[^]*channel's details/,
    ],
  ])('stops on %j, naming the variable and how to get a value', async (settings, message) => {
    const { status, stderr } = await runCli(['serve'], { SLACK_API_URL, ...settings });
    expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
    expect(stderr).not.toContain('s3cret');
  });

  test('names a token that Slack refuses, read from an env file saved on Windows', async () => {
    const { slack } = await testSlack();
    const settings = {
      ...BOT_ENV,
      ...slack.env,
      ...env,
      DATA_DIR: folder,
      SLACK_APP_TOKEN: 'xapp-revoked',
    };
    const file = join(folder, 'settings.env');
    writeFileSync(
      file,
      `\ufeff${Object.entries(settings)
        .map((pair) => pair.join('='))
        .join('\r\n  \r\n')}`,
    );
    const { status, stderr, stdout } = await runCli(['serve', '--env-file', file], {
      SLACK_API_URL: slack.env.SLACK_API_URL,
    });
    expect([status, stderr]).toEqual([2, expect.stringMatching(/does not accept SLACK_APP_TOKEN/)]);
    expect(stdout + stderr).not.toContain('xapp-revoked');
  });

  test('on SIGTERM finishes the answer that is under way', async () => {
    const { slack, seen } = await testSlack();
    const bot = await spawnBot({ ...BOT_ENV, ...slack.env, ...env, DATA_DIR: folder });
    cluster.fail({ match: /proxy\/metrics/, delayMs: 1000 });
    await slack.command('node-2');
    expect(await bot.kill('SIGTERM')).toBe(0);
    await seen(/is healthy/);
    for (const line of bot.output().trim().split('\n'))
      expect(JSON.parse(line)).toHaveProperty('level');
  });
});

test('doctor examines the context that it is given', async () => {
  const { stdout } = await runCli(['doctor', '--context', 'prod'], { ...env, DATA_DIR: folder });
  expect(stdout).toContain('no context `prod`');
});
