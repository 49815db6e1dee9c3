import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { SYSTEM_CLOCK } from '../../../src/platform/system/clock.ts';
import { textOf } from '../../../src/demo/slack/stand-in.ts';
import { BOT_ENV, HEALTHY, LEAKING, runApp, testBot, testSlack } from '../../support/bot.ts';
import { startFaultyCluster } from '../../support/faulty-cluster.ts';
import { findProgram } from '../../support/programs.ts';
import { kubeletOn, storageOn, testBackend } from '../../support/stores.ts';
import { deliverTo, httpEnv } from '../../support/http-slack.ts';

const statusOf = async (port: number, path: string) =>
  (await fetch(`http://127.0.0.1:${port}${path}`)).status;

test('HTTP mode answers signed requests, and only those', async () => {
  const { slack, ask } = await testSlack();
  const cluster = await startFaultyCluster({ nodes: [HEALTHY] });
  onTestFinished(() => cluster.close());
  const { env } = await testBackend('sqlite');
  const { app } = await runApp({
    ...BOT_ENV,
    ...httpEnv(slack),
    ...env,
    KUBECONFIG: cluster.kubeconfig,
  });
  const url = `http://127.0.0.1:${app.port}/slack/events`;
  deliverTo(slack, url, 'another');
  await expect(slack.command('pause')).rejects.toThrow(/401/);
  deliverTo(slack, url);
  await ask('node-2', /is healthy/);
  await ask('resume', /neither paused nor halted/);
});

test('a command is acknowledged before the cluster has answered', async () => {
  const { slack, cluster } = await testBot({ env: { KUBELET_TIMEOUT: '3s' } });
  cluster.fail({ times: Infinity, delayMs: 600_000 });
  await slack.command('node-1');
  expect(slack.messages.map(textOf).join()).not.toMatch(/did not answer/);
  await expect
    .poll(() => slack.messages.map(textOf).join())
    .toMatch(/API server .* did not answer within 3 s/);
});

test('a socket that is refreshed or dropped comes back; a deaf bot fails its health check', async () => {
  const clock = { ...SYSTEM_CLOCK, aheadMs: 0, nowMs: () => Date.now() + clock.aheadMs };
  const { slack, ask, app } = await testBot({ clock });
  const opened = () =>
    slack.calls.filter(({ method }) => method === 'apps.connections.open').length;
  slack.faults.refreshSockets();
  await expect.poll(() => [opened(), slack.connections()]).toEqual([2, 1]);
  await ask('node-2', /is healthy/);

  slack.faults.refuseConnections();
  slack.faults.dropSockets();
  await expect.poll(() => statusOf(app.port, '/readyz')).toBe(503);
  expect(await statusOf(app.port, '/healthz')).toBe(200);
  clock.aheadMs = 61_000;
  expect(await statusOf(app.port, '/healthz')).toBe(503);

  slack.faults.clear();
  await expect.poll(() => statusOf(app.port, '/healthz')).toBe(200);
  await ask('node-2', /is healthy/);
});

describe('an answer gets through', () => {
  test('after a 429, an outage of the Web API, or a rejected chart', async () => {
    const { slack, ask, cluster, backend } = await testBot();
    slack.faults.fail('chat.postMessage', { retryAfterSeconds: 1 }, 2);
    await ask('node-2', /is healthy/);
    expect(slack.calls.filter(({ method }) => method === 'chat.postMessage')).toHaveLength(3);
    slack.faults.fail('chat.postMessage', { status: 503 });
    await ask('node-2', /is healthy/);

    const { metadata } = await (await fetch(`${cluster.url}/api/v1/nodes/node-1`)).json();
    const { nodes } = storageOn(await backend.open());
    await nodes.seed(kubeletOn('replay', 'node-1'), metadata.uid, cluster.history('node-1'));
    const types = async () =>
      JSON.stringify((await ask('node-1', /leaking[^]*Restart kubelet/)).blocks);
    expect(await types()).toContain('data_visualization');
    slack.faults.rejectBlock('data_visualization');
    expect(await types()).not.toContain('data_visualization');
  });

  test.skipIf(!findProgram('redis-server'))(
    'while Redis is down, and restarts wait for its return',
    async () => {
      const { slack, ask, press, backend, cluster } = await testBot({ store: 'redis' });
      const summary = await ask('node-1', /Restart kubelet/);
      await backend.redis!.kill();
      await ask('node-1', /leaking[^]*No restart from here: .*Redis/);
      await press(summary, 'restart.approve', /⚠️.*Redis/);
      expect(cluster.restarts).toEqual([]);
      await backend.redis!.restart();
      await expect
        .poll(async () => textOf(await ask('node-1', /leaking/)), { interval: 2000 })
        .toContain('Restart kubelet');
      await slack.click(summary, 'restart.approve');
      await expect.poll(() => textOf(summary)).toMatch(/kubelet restarted/);
    },
  );
});

test('the API, the socket, response URLs and uploads all go through an outbound proxy', async () => {
  const carried: string[] = [];
  const proxy = createServer((incoming, response) => {
    carried.push(incoming.url!);
    const { method, headers } = incoming;
    incoming.pipe(
      request(incoming.url!, { method, headers }, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
      ),
    );
  });
  const tunnels: { destroy(): void }[] = [];
  proxy.on('connect', ({ url }, client) => {
    const server = connect(Number(url!.split(':')[1]), '127.0.0.1', () =>
      client.write('HTTP/1.1 200 OK\r\n\r\n'),
    );
    client
      .on('data', (data) => carried.push(String(data)))
      .pipe(server)
      .pipe(client);
    tunnels.push(...[client, server].map((socket) => socket.on('error', () => undefined)));
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    for (const socket of tunnels) socket.destroy();
    proxy.close();
  });

  const address = `127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  const { slack, ask } = await testBot({
    nodes: [LEAKING],
    env: { HTTP_PROXY: address, HTTPS_PROXY: address },
  });
  await ask('help', /Find a node/);
  await slack.click(await ask('node-1', /leaking/), 'check.details');
  await expect.poll(() => slack.messages.flatMap(({ files }) => files)).toHaveLength(4);
  for (const sign of [/chat\.postMessage/, /upgrade: websocket/i, /\/response\//, /\/upload\//]) {
    expect(carried.join()).toMatch(sign);
  }
  const image = [...slack.files.values()].find(({ name }) => name === 'flame-graph.png')!;
  expect(Buffer.from(image.bytes).toString('latin1', 1, 4)).toBe('PNG');
});
