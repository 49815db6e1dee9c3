import { expect, onTestFinished, test } from 'vitest';
import { CHANNEL } from '../../../src/demo/slack/cast.ts';
import { MINUTE_MS } from '../../../src/core/node/units.ts';
import { BOT_ENV, LEAKING, movableClock, runApp, testBot, testSlack } from '../../support/bot.ts';
import { startFaultyCluster } from '../../support/faulty-cluster.ts';
import { testBackend } from '../../support/stores.ts';
import { eventually } from '../../support/time.ts';

const statusOf = async (port: number, path: string) =>
  (await fetch(`http://127.0.0.1:${port}${path}`)).status;

test('the bot starts and sweeps while Slack is down, and posts what is due later', async () => {
  const { slack, seen, ask } = await testSlack();
  const cluster = await startFaultyCluster({ nodes: [LEAKING] });
  onTestFinished(() => cluster.close());
  for (const method of ['auth.test', 'apps.connections.open', 'chat.postMessage']) {
    slack.faults.fail(method, { status: 503 }, Infinity);
  }
  const clock = movableClock();
  const { app } = await runApp(
    {
      ...BOT_ENV,
      ...slack.env,
      ...(await testBackend('sqlite')).env,
      KUBECONFIG: cluster.kubeconfig,
      SWEEP_INTERVAL: '2s',
      ALERT_CHANNEL: CHANNEL,
      ALERT_MIN_SEVERITY: 'low',
    },
    clock,
  );
  await eventually(() => slack.calls.map(({ method }) => method)).toContain('chat.postMessage');
  clock.aheadMs = 5 * MINUTE_MS;
  expect(await statusOf(app.port, '/healthz')).toBe(200);
  expect(await statusOf(app.port, '/readyz')).toBe(503);

  slack.faults.clear();
  await eventually(() => statusOf(app.port, '/readyz')).toBe(200);
  await ask('node-1', /leaking/);
  await seen(/leak[^]*snooze/);
});

test('an outage of Slack does not fail the liveness probe', async () => {
  const clock = movableClock();
  const { slack, app } = await testBot({ clock });
  const failures = () => slack.calls.filter(({ error }) => error === 'http_503').length;
  slack.faults.fail('apps.connections.open', { status: 503 }, Infinity);
  slack.faults.dropSockets();
  await eventually(() => statusOf(app.port, '/readyz')).toBe(503);
  clock.aheadMs = 5 * MINUTE_MS;
  const before = failures();
  await eventually(failures).toBeGreaterThan(before + 1);
  expect(await statusOf(app.port, '/healthz')).toBe(200);
});
