// The surface of what is off by default: the API, webhooks, containerd and standing approvals.
import { join } from 'node:path';
import { APPROVER, SECOND_CHANNEL, startSlackStandIn } from '../../src/demo/slack/stand-in.ts';
import { DAY_MS, MIB } from '../../src/core/node/units.ts';
import { type FaultyNode, startFaultyCluster } from '../support/faulty-cluster.ts';
import { runBuild, serveBuild } from './builds.ts';
import { WEBHOOK_TOKEN, chatIn, sendAlert, until } from './driving.ts';
import { columnsOf, metricsOf, shapeOf } from './shapes.ts';
import { actionIdsOf } from './surface-of-bot.ts';

const API_TOKEN = 'the-api-token-of-a-frozen-release';

function nodesAt(nowMs: number): FaultyNode[] {
  const leaking = {
    recording: 'context-leak',
    version: 'v1.36.1',
    processStartMs: nowMs - 3 * DAY_MS,
    pods: [{}],
  } as const;
  return [
    { name: 'due', ...leaking, availableBytes: 110 * MIB, labels: { pool: 'due' } },
    // Enough for a plan and a rollout to come with their lists.
    ...Array.from({ length: 11 }, (_, index) => ({
      name: `later-${index}`,
      ...leaking,
      availableBytes: 900 * MIB,
    })),
    { name: 'short', memoryPressure: true },
    { name: 'well' },
  ];
}

export async function readApiSurface(build: string, folder: string) {
  const slack = await startSlackStandIn();
  const cluster = await startFaultyCluster({ nodes: nodesAt(Date.now()), downtimeMs: 200 });
  const storeEnv = { DATA_DIR: join(folder, 'api-data') };
  const { ask, click, seen } = chatIn(slack);
  const columnsIn = async (name: string) => {
    const isIt = (file) => file.name === name && file.state === 'complete';
    return columnsOf(
      (await until(name, () => [...slack.files.values()].find(isIt))).bytes.toString(),
    );
  };
  let bot;
  try {
    bot = await serveBuild(build, {
      ...slack.env,
      ...storeEnv,
      KUBECONFIG: cluster.kubeconfig,
      PORT: '0',
      ALERT_CHANNEL: SECOND_CHANNEL,
      API_TOKEN,
      RESTART_APPROVERS: APPROVER,
      RESTART_RUNTIME: 'true',
      RESTART_SETTLE: '0',
      RESTART_STANDING_MAX: '30d',
      WEBHOOK_TOKEN,
    });
    const { url, output } = bot;
    await until('the first sweep', () => output().includes('"msg":"Swept"'), output);
    const receipt = await (await sendAlert(url, 'well', 'firing')).json();
    await seen(/NodeMemoryHighUtilization fired/);
    await ask('plan for 60 days', /will not last/);
    await slack.click(await ask('all', /Plan 12 restarts/), 'restart.review');
    const csv = { plan: await columnsIn('plan.csv'), rollout: await columnsIn('rollout.csv') };

    const order = 'auto-restart pod-sync-context for 7d -l pool=due';
    await click(await ask(order, /needs approval/), 'standing.approve', /So far: 1 restart/);
    await ask('auto-restart off', /ended 1 standing approval/);
    await click(
      await ask('restart later-0', /needs approval/),
      'restart.approve',
      /\[Restart whenever/,
    );
    await click(
      await ask('restart well --runtime', /needs approval/),
      'restart.approve',
      /containerd restarted/,
    );
    await ask('due', /due: /);
    await until("the restarts' events", () => cluster.events.length >= 6);
    const trail = await until('the restarts to reach the audit trail', async () => {
      const { stdout } = await runBuild(build, ['audit', '--json'], storeEnv);
      return stdout.match(/"event": ?"restarted"/g)?.length === 3 && JSON.parse(stdout);
    });
    const diagnoses = async (query: string) =>
      shapeOf([await (await call(url, `GET /api/v1/diagnoses${query}`, API_TOKEN)).json()]);
    return {
      json: {
        'audit, with containerd and a standing approval': shapeOf([trail]),
        'POST /webhooks/alertmanager': shapeOf([receipt]),
        'GET /api/v1/diagnoses': await diagnoses(''),
        'GET /api/v1/diagnoses?node=due': await diagnoses('?node=due'),
        'GET /api/v1/diagnoses?verdict=none': await diagnoses('?verdict=none'),
      },
      csv,
      metrics: metricsOf(await (await fetch(`${url}/metrics`)).text()),
      routes: await readRoutes(url),
      actionIds: actionIdsOf(slack.messages),
      eventReasons: [...new Set(cluster.events.map(({ reason }) => reason!))].toSorted(),
    };
  } finally {
    await bot?.stop();
    await Promise.all([slack.close(), cluster.close()]);
  }
}

function call(url: string, route: string, token: string) {
  const [method, path] = route.split(' ');
  return fetch(url + path, { method, headers: { authorization: `Bearer ${token}` } });
}

async function readRoutes(url: string) {
  const statuses: Record<string, number> = {};
  for (const [route, token] of [
    ['GET /api/v1/diagnoses?cluster=replay&node=due,well&verdict=healthy', API_TOKEN],
    ['GET /api/v1/diagnoses?cluster=nowhere', API_TOKEN],
    ['GET /api/v1/diagnoses?colour=red', API_TOKEN],
    ['POST /api/v1/diagnoses', API_TOKEN],
    ['GET /api/v1/diagnoses with a wrong token', WEBHOOK_TOKEN],
    ['POST /webhooks/alertmanager with no body', WEBHOOK_TOKEN],
    ['POST /webhooks/alertmanager with a wrong token', API_TOKEN],
  ] as const) {
    const response = await call(url, route, token);
    await response.arrayBuffer();
    statuses[route] = response.status;
  }
  return statuses;
}
