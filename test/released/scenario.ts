// Two hours in the life of a bot, which leave every kind of record in its store.
import { delimiter } from 'node:path';
import { clockEnv, resetClock, setClock } from './shifted-clock.mjs';
import type { NodeChange, ReplayCluster } from '../../src/demo/cluster/replay-cluster.ts';
import {
  APPROVER,
  type Message,
  SECOND_CHANNEL,
  type SlackStandIn,
  startSlackStandIn,
} from '../../src/demo/slack/stand-in.ts';
import { DAY_MS, GIB, HOUR_MS, MIB, MINUTE_MS } from '../../src/core/node/units.ts';
import { type FaultyNode, startFaultyCluster } from '../support/faulty-cluster.ts';
import { type Env, runBuild, serveBuild } from './builds.ts';
import { type Chat, chatIn, WEBHOOK_TOKEN, sendAlert, until } from './driving.ts';
import { metricsOf } from './shapes.ts';

/** All that was around the store when the bot stopped. */
export interface World {
  readonly stoppedAtMs: number;
  readonly settings: Env;
  /** By name. The pods are those of the restarts in flight. */
  readonly clusters: Record<string, { nodes: FaultyNode[]; pods: object[] }>;
  readonly messages: Message[];
  /** The `ts` of the messages that tests go back to. */
  readonly bookmarks: Record<string, string>;
  /** The last scrape. Some gauges have samples only once there is a history. */
  readonly metrics: ReturnType<typeof metricsOf>;
  /** What `audit --json` printed. */
  readonly audit: Record<string, unknown>[];
}

const SETTINGS = {
  ALERT_CHANNEL: SECOND_CHANNEL,
  ALERT_MIN_SEVERITY: 'low',
  RESTART_APPROVERS: APPROVER,
  RESTART_RUNTIME: 'true',
  RESTART_SETTLE: '0',
  RESTART_STANDING_MAX: '30d',
  // A round is then shorter than the gap between shifts, so each reads where the memory goes.
  SWEEP_INTERVAL: '90s',
  WEBHOOK_TOKEN,
};

const SHIFT_GAP_MS = 20 * MINUTE_MS;
const APPROVE = 'restart.approve';

export const clustersEnv = (clusters: readonly ReplayCluster[]) => ({
  KUBECONFIG: clusters.map(({ kubeconfig }) => kubeconfig).join(delimiter),
  CLUSTERS: clusters.map(({ context }) => context).join(),
});

/** A pause and a halt each stop a whole cluster, so every situation has a cluster of its own. */
function fleetAt(startMs: number): Record<string, FaultyNode[]> {
  // Stored records name UIDs and start times, so none is left to chance.
  const node = (name: string, change: NodeChange = {}): FaultyNode => ({
    name,
    uid: `uid-${name}`,
    processStartMs: startMs - 3 * DAY_MS,
    createdAtMs: startMs - 20 * DAY_MS,
    pods: [{}, {}, {}],
    ...change,
  });
  const leaking = { recording: 'context-leak', snapshot: 2, version: 'v1.36.1' } as const;
  // A restart saves the kubelet's profiles, and these are the smallest.
  const small = { recording: 'healthy-filling', snapshot: 0 } as const;
  const stuck = { ...small, restart: 'never-returns' } as const;
  const roomy = { capacityBytes: 8 * GIB, availableBytes: 4 * GIB };
  const withAgent = { ...small, ...roomy, podBytes: { 'kube-system/cilium-x7k2p': 300 * MIB } };
  const evicted = {
    metadata: { namespace: 'shop', name: 'cart-0' },
    status: { phase: 'Failed', reason: 'Evicted', conditions: [] },
  };
  return {
    prod: [
      ...['leak-1', 'leak-2', 'gone-1'].map((name) => node(name, leaking)),
      ...[1, 2, 3, 4, 5, 6, 7, 8].map((number) => node(`web-${number}`)),
      node('fresh-1', small),
    ],
    paused: [node('held-1')],
    halted: [node('dead-1', stuck), node('spare-1')],
    busy: [node('launched-1', stuck), node('queued-1')],
    rolling: [node('roll-1', small), node('roll-2', stuck), node('roll-3', small)],
    standing: ['due-1', 'later-1'].map((name) =>
      node(name, { ...leaking, capacityBytes: 64 * GIB, availableBytes: 48 * GIB }),
    ),
    runtime: [
      ...[1, 2, 3, 4].map((number) => node(`shim-${number}`, withAgent)),
      node('shim-5', { ...withAgent, ...stuck }),
    ],
    pressed: [node('short-1', { ...small, pods: [{}, evicted] }), node('fired-1', small)],
    wide: Array.from({ length: 52 }, (_, index) =>
      node(`wide-${index + 10}`, { ...leaking, ...roomy }),
    ),
  };
}

type FaultyCluster = Awaited<ReturnType<typeof startFaultyCluster>>;

interface Stage extends Chat {
  readonly slack: SlackStandIn;
  readonly botUrl: string;
  readonly clusters: Record<string, FaultyCluster>;
  readonly bookmark: (name: string, message: { ts: string }) => void;
}

/** The bot is started anew for each, `SHIFT_GAP_MS` later, and sweeps once. */
const SHIFTS: readonly ((stage: Stage) => Promise<unknown>)[] = [
  async ({ seen, ask, bookmark }) => {
    bookmark('alert', await seen(/have the same leak[^]*leak-1/));
    const time = new Date(Date.now() + 3.5 * SHIFT_GAP_MS).toISOString().slice(11, 16);
    bookmark('digestOrder', await ask(`digest daily ${time} UTC prod`, /Next:/));
  },
  async ({ ask, click, clusters }) => {
    await click(await ask('restart dead-1', /needs approval/), APPROVE, /restarting the kubelet/);
    await until('dead-1 to go down', () => clusters.halted!.restartCount('dead-1'));
  },
  async ({ ask, click, bookmark }) => {
    const offer = await ask('restart fresh-1', /needs approval/);
    bookmark('restarted', await click(offer, APPROVE, /kubelet restarted/));
  },
  async ({ seen, clusters }) => {
    await seen(/needs a person now/);
    clusters.prod!.removeNode('gone-1');
  },
  async ({ seen, bookmark }) => bookmark('digest', await seen(/Kubelets in prod/)),
  // A sweep needs one more reading to forecast evictions.
  async ({ clusters }) => {
    const short = { memoryPressure: true, evictions: 1, availableBytes: 80 * MIB };
    clusters.pressed!.changeNode('short-1', short);
  },
  async (stage) => {
    await leaveAlerts(stage);
    await leaveStandingApprovals(stage);
    await leaveRuntimeRestarts(stage);
    await leaveWideRollout(stage);
    await leaveRequests(stage);
  },
];

async function leaveAlerts({ seen, bookmark, botUrl }: Stage) {
  bookmark('runtimeAlert', await seen(/shim-1: containerd is leaking/));
  bookmark('pressureAlert', await seen(/short-1: the node is short of memory/));
  await sendAlert(botUrl, 'fired-1', 'firing');
  bookmark('webhookPost', await seen(/NodeMemoryHighUtilization fired/));
}

async function leaveStandingApprovals({ ask, click, bookmark, clusters }: Stage) {
  const order = 'auto-restart standing/pod-sync-context for 10d';
  clusters.standing!.changeNode('due-1', { availableBytes: 110 * MIB });
  await ask('due-1', /due-1: the kubelet is leaking/);
  const offer = await ask(order, /needs approval/);
  bookmark('standing', await click(offer, 'standing.approve', /So far: 1 restart/));
  const narrower = `${order} -l kubernetes.io/hostname=later-1`;
  bookmark('standingOffer', await ask(narrower, /needs approval/));
}

async function leaveRuntimeRestarts({ ask, click, bookmark, clusters }: Stage) {
  const offer = (nodes: string) => ask(`restart ${nodes} --runtime`, /\[Restart containerd/);
  await click(await offer('shim-2'), APPROVE, /containerd restarted/);
  bookmark('runtimeSummary', await ask('shim-1', /containerd is leaking[^]*\[Restart containerd/));
  bookmark('runtimeRolloutOffer', await offer('shim-3 shim-4'));
  bookmark('runtimeLaunched', await click(await offer('shim-5'), APPROVE, /restarting/));
  await until('the pod on shim-5', () => clusters.runtime!.restartCount('shim-5'));
}

async function leaveWideRollout({ ask, seen, shows, bookmark, clusters, slack }: Stage) {
  const wide = clusters.wide!;
  await slack.click(await ask('all wide', /Plan 52 restarts/), 'restart.review');
  const offer = await seen(/Restart 52 kubelets/);
  await slack.click(offer, APPROVE);
  await until('the first of the wide rollout', () => wide.restarts.length);
  for (const name of wide.state.nodes.keys()) wide.changeNode(name, { restart: 'never-returns' });
  await until('the second of the wide rollout', () => wide.restarts.length > 1);
  bookmark('wideRollout', await shows(offer, /1 of 52/));
}

async function leaveRequests({ ask, seen, click, shows, bookmark, clusters, slack }: Stage) {
  await ask('snooze web-8 7d', /snoozed/);
  await ask('snooze busy/pod-sync-context 3d', /snoozed/);
  await ask('snooze rolling 2d', /snoozed/);
  bookmark('snoozes', await ask('snooze', /Snoozed:/));
  bookmark('departed', await ask('gone-1', /gone-1/));
  const summary = await ask('leak-1', /leak-1: the kubelet is leaking/);
  bookmark('summary', summary);
  bookmark('mention', await slack.mention('help', { threadTs: summary.ts }));
  await seen(/After \/kubelet-check/);
  bookmark('request', await ask('restart web-1', /needs approval/));
  bookmark('rolloutOffer', await ask('restart web-2 web-3', /Restart 2 kubelets/));

  bookmark('held', await ask('restart held-1', /needs approval/));
  await ask('pause paused', /are paused/);

  const launched = await ask('restart launched-1', /needs approval/);
  const queued = await ask('restart queued-1', /needs approval/);
  bookmark('launched', await click(launched, APPROVE, /restarting the kubelet/));
  await until('launched-1 to go down', () => clusters.busy!.restartCount('launched-1'));
  bookmark('queued', await click(queued, APPROVE, /queued|waiting/));

  const rollout = await ask('restart roll-1 roll-2 roll-3', /Restart 3 kubelets/);
  await slack.click(rollout, APPROVE);
  await until('roll-2 to go down', () => clusters.rolling!.restartCount('roll-2'));
  bookmark('rollout', await shows(rollout, /roll-2.*restarting/i));
}

/** The nodes as they are now, but that a restart in flight is left for its pod to bring about. */
function nodesNow({ state }: ReplayCluster): FaultyNode[] {
  return [...state.nodes.values()].map(({ spec }) => ({
    ...spec,
    restart: undefined,
    failure: spec.name === 'dead-1' ? 'down' : undefined,
  }));
}

/** Plays it with a build, on the store that `storeEnv` names. It ends at about the present. */
export async function playScenario(build: string, storeEnv: Env): Promise<World> {
  const startMs = Date.now() - 2 * HOUR_MS;
  setClock(startMs);
  const slack = await startSlackStandIn();
  const replays = await Promise.all(
    Object.entries(fleetAt(startMs)).map(([context, nodes]) =>
      startFaultyCluster({ context, nodes, downtimeMs: 200 }),
    ),
  );
  const clusters = Object.fromEntries(replays.map((cluster) => [cluster.context, cluster]));
  const bookmarks: Record<string, string> = {};
  const bookmark = (name: string, { ts }: { ts: string }) => void (bookmarks[name] = ts);
  const env = { ...SETTINGS, ...slack.env, ...storeEnv, ...clustersEnv(replays), PORT: '0' };
  let scrape = '';
  try {
    for (const [index, shift] of SHIFTS.entries()) {
      setClock(startMs + index * SHIFT_GAP_MS);
      // No two readings alike, so that a chart shows which of them survive.
      const metrics = {
        process_resident_memory_bytes: (270 + 20 * index) * MIB,
        go_gc_heap_live_bytes: (90 + 10 * index) * MIB,
      };
      clusters.prod!.changeNode('leak-1', { metrics });
      for (const name of ['due-1', 'later-1']) clusters.standing!.changeNode(name, { metrics });
      clusters.runtime!.changeNode('shim-1', {
        runtimeBytes: (200 + 100 * index) * MIB,
        availableBytes: 4 * GIB - 100 * index * MIB,
      });

      const bot = await serveBuild(build, { ...env, ...clockEnv() });
      try {
        const sweeps = () => bot.output().match(/"msg":"Swept"/g)?.length ?? 0;
        await until('a sweep of each cluster', () => sweeps() >= replays.length, bot.output);
        await shift({ ...chatIn(slack), slack, botUrl: bot.url, clusters, bookmark });
        scrape = await (await fetch(`${bot.url}/metrics`)).text();
      } finally {
        await bot.stop();
      }
    }
    const stoppedAtMs = Date.now();
    const audit = await runBuild(build, ['audit', '--json'], { ...storeEnv, ...clockEnv() });
    const stateOf = (cluster: ReplayCluster) => ({
      nodes: nodesNow(cluster),
      pods: cluster.restarts
        .filter(({ pod, backAtMs }) => backAtMs === null && cluster.pods.includes(pod))
        .map(({ pod }) => pod),
    });
    return {
      stoppedAtMs,
      settings: SETTINGS,
      clusters: Object.fromEntries(replays.map((cluster) => [cluster.context, stateOf(cluster)])),
      messages: slack.messages.map((message) => ({ ...message, files: [], edits: [] })),
      bookmarks,
      metrics: metricsOf(scrape),
      audit: JSON.parse(audit.stdout),
    };
  } finally {
    await Promise.all([slack, ...replays].map((server) => server.close()));
    resetClock();
  }
}
