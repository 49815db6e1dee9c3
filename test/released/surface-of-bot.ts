import { join } from 'node:path';
import {
  APPROVER,
  type Message,
  type SlackStandIn,
  controlsOf,
  startSlackStandIn,
} from '../../src/demo/slack/stand-in.ts';
import { MIB } from '../../src/core/node/units.ts';
import { type FaultyNode, startFaultyCluster } from '../support/faulty-cluster.ts';
import { runBuild, serveBuild } from './builds.ts';
import { chatIn, until } from './driving.ts';
import { columnsOf, metricsOf, shapeOf } from './shapes.ts';
import { deliverTo, httpEnv } from '../support/http-slack.ts';

const NODES: FaultyNode[] = [
  { name: 'leaking', recording: 'context-leak', version: 'v1.36.1', availableBytes: 300 * MIB },
  { name: 'picky', pods: [{ spec: { nodeSelector: { disk: 'ssd' } } }] },
  { name: 'web-1' },
  // They keep a rollout running, and so its Stop button up.
  { name: 'stuck-1', restart: 'never-returns' },
  { name: 'stuck-2', restart: 'never-returns' },
];

export async function readBotSurface(build: string, folder: string) {
  const slack = await startSlackStandIn();
  const cluster = await startFaultyCluster({ nodes: NODES, downtimeMs: 200 });
  const storeEnv = { DATA_DIR: join(folder, 'data') };
  let bot;
  try {
    // In HTTP mode, which has every route.
    bot = await serveBuild(build, {
      ...httpEnv(slack),
      ...storeEnv,
      KUBECONFIG: cluster.kubeconfig,
      PORT: '0',
      RESTART_APPROVERS: APPROVER,
      RESTART_SETTLE: '0',
    });
    const { url } = bot;
    deliverTo(slack, `${url}/slack/events`);
    const scrape = async () => (await fetch(`${url}/metrics`)).text();
    await until('the first sweep', async () => /^kubelet_check_nodes\{/m.test(await scrape()));
    const { csv, buttonValues } = await useEveryControl(slack);
    const trail = await until('the pause to reach the audit trail', async () => {
      const { stdout } = await runBuild(build, ['audit', '--json'], storeEnv);
      return stdout.includes('"paused"') && JSON.parse(stdout);
    });
    return {
      json: { audit: shapeOf([trail]) },
      csv: { all: columnsOf(csv) },
      metrics: metricsOf(await scrape()),
      routes: await readRoutes(url),
      actionIds: actionIdsOf(slack.messages),
      buttonValues,
    };
  } finally {
    await bot?.stop();
    await Promise.all([slack.close(), cluster.close()]);
  }
}

async function useEveryControl(slack: SlackStandIn) {
  const { ask, click } = chatIn(slack);
  const valueOf = (message: Message, id: string) =>
    controlsOf(message).find(({ actionId }) => actionId === id)?.value ?? null;

  await ask('all', /1 leaking/);
  const table = await until('the table', () =>
    [...slack.files.values()].find(({ state }) => state === 'complete'),
  );
  await ask('help', /▾/);
  await ask('restart web', /whole name/);
  await ask('restart picky', /would kill/);
  const summary = await ask('leaking', /is leaking/);
  const request = await ask('restart web-1', /needs approval/);
  // A request's id is random, so only its form can be compared.
  const approve = valueOf(request, 'restart.approve')?.replaceAll(/[^.]+/g, 'ID');
  await click(request, 'restart.approve', /kubelet restarted/);
  await click(await ask('restart stuck-1 stuck-2', /2 kubelets/), 'restart.approve', /\[Stop/);
  await ask('pause', /are paused/);
  return {
    csv: table.bytes.toString(),
    buttonValues: {
      'check.again': valueOf(summary, 'check.again'),
      'check.details': valueOf(summary, 'check.details'),
      'restart.profile': valueOf(request, 'restart.profile'),
      'restart.approve': approve,
    },
  };
}

export function actionIdsOf(messages: readonly Message[]) {
  const versions = messages.flatMap((message) => [message, ...message.edits]);
  // A block that repeats an id numbers it.
  const ids = versions.flatMap(controlsOf).map(({ actionId }) => actionId.replace(/\.\d+$/, ''));
  return [...new Set(ids)].toSorted();
}

async function readRoutes(url: string) {
  const statuses: Record<string, number> = {};
  for (const route of ['GET /healthz', 'GET /readyz', 'GET /metrics', 'POST /slack/events']) {
    const [method, path] = route.split(' ');
    const response = await fetch(url + path, { method });
    await response.arrayBuffer();
    statuses[route] = response.status;
  }
  return statuses;
}
