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
import { DAY_MS, HOUR_MS, MIB, MINUTE_MS } from '../../src/model/units.ts';
import { type FaultyNode, startFaultyCluster } from '../support/faulty-cluster.ts';
import { type Env, runBuild, serveBuild } from './builds.ts';
import { type Chat, chatIn, until } from './driving.ts';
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
  RESTART_SETTLE: '0',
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
  };
}

interface Stage extends Chat {
  readonly slack: SlackStandIn;
  readonly clusters: Record<string, ReplayCluster>;
  readonly bookmark: (name: string, message: Message) => void;
}

/** The bot is started anew for each, `SHIFT_GAP_MS` later, and sweeps once. */
const SHIFTS: readonly ((stage: Stage) => Promise<unknown>)[] = [
  async ({ seen, ask, bookmark }) => {
    bookmark('alert', await seen(/have the same leak/));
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
  async () => {},
  async ({ ask, click, shows, bookmark, clusters, slack }) => {
    await ask('snooze web-8 7d', /snoozed/);
    await ask('snooze busy/pod-sync-context 3d', /snoozed/);
    await ask('snooze rolling 2d', /snoozed/);
    bookmark('snoozes', await ask('snooze', /Snoozed:/));
    bookmark('departed', await ask('gone-1', /gone-1/));
    bookmark('summary', await ask('leak-1', /leaking/));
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
  },
];

/** The nodes as they are now, but that a restart in flight is left for its pod to bring about. */
function nodesNow(cluster: ReplayCluster, specs: readonly FaultyNode[]): FaultyNode[] {
  return specs
    .filter(({ name }) => name !== 'gone-1')
    .map((spec) => ({ ...spec, restart: undefined }))
    .map((spec) => {
      const backAtMs = cluster.restarts.find(({ node }) => node === spec.name)?.backAtMs;
      if (spec.name === 'dead-1') return { ...spec, failure: 'down' };
      if (!backAtMs) return spec;
      return {
        ...spec,
        recording: 'context-leak-restarted',
        snapshot: 0,
        processStartMs: backAtMs,
      };
    });
}

/** Plays it with a build, on the store that `storeEnv` names. It ends at about the present. */
export async function playScenario(build: string, storeEnv: Env): Promise<World> {
  const startMs = Date.now() - 2 * HOUR_MS;
  setClock(startMs);
  const fleet = fleetAt(startMs);
  const slack = await startSlackStandIn();
  const replays = await Promise.all(
    Object.entries(fleet).map(([context, nodes]) =>
      startFaultyCluster({ context, nodes, downtimeMs: 200 }),
    ),
  );
  const clusters = Object.fromEntries(replays.map((cluster) => [cluster.context, cluster]));
  const bookmarks: Record<string, string> = {};
  const bookmark = (name: string, { ts }: Message) => void (bookmarks[name] = ts);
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
      fleet.prod![0] = { ...fleet.prod![0]!, metrics };

      const bot = await serveBuild(build, { ...env, ...clockEnv() });
      try {
        const sweeps = () => bot.output().match(/"msg":"Swept"/g)?.length ?? 0;
        await until('a sweep of each cluster', () => sweeps() >= replays.length, bot.output);
        await shift({ ...chatIn(slack), slack, clusters, bookmark });
        scrape = await (await fetch(`${bot.url}/metrics`)).text();
      } finally {
        await bot.stop();
      }
    }
    const stoppedAtMs = Date.now();
    const audit = await runBuild(build, ['audit', '--json'], { ...storeEnv, ...clockEnv() });
    const stateOf = (cluster: ReplayCluster) => ({
      nodes: nodesNow(cluster, fleet[cluster.context]!),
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
