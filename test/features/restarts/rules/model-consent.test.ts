import { expect, test } from 'vitest';
import { standingWish } from '../../../../bench/eval/simulated-leak.ts';
import { componentOf, type NodeProcess } from '../../../../src/core/node/node-process.ts';
import { ProblemError } from '../../../../src/core/node/problem.ts';
import { DAY_MS } from '../../../../src/core/node/units.ts';
import { planForNodes } from '../../../../src/features/restarts/plan-rollout.ts';
import { termsOf, type Warning } from '../../../../src/features/restarts/rules/hazards.ts';
import type { LedgerState } from '../../../../src/features/restarts/rules/ledger.ts';
import type { PodOrder } from '../../../../src/features/restarts/rules/restart-pod.ts';
import { readSettings } from '../../../../src/platform/config/read-settings.ts';
import { CLUSTER_SETTINGS } from '../../../../src/platform/config/settings.ts';
import { leakingOn, playMoves, replicaIn } from './model/replica.ts';
import { Scheduler } from './model/scheduler.ts';
import { NODES, World } from './model/world.ts';

/** The answer to the last look at the ledger, and the call that makes the pod, take 10 s each at most. */
const IN_FLIGHT_MS = 20_000;
/** A launch rests on a look at the node that is at most this old. */
const INSPECTION_AGE_MS = 120_000;

const POLICY = readSettings(CLUSTER_SETTINGS, {
  RESTART_APPROVERS: 'U001',
  RESTART_COOLDOWN: '0',
  RESTART_DAILY_CAP: '1000',
  RESTART_SETTLE: '5s',
  RESTART_STANDING_MAX: '1h',
  RESTART_CONCURRENCY: '2',
  RESTART_RUNTIME: 'true',
});

/** What a message showed, as the test itself knows it. */
interface Offer {
  readonly kind: 'request' | 'rollout' | 'standing approval';
  readonly id: string;
  readonly cluster: World;
  readonly terms?: string;
  /** A standing approval has none: it is for any kubelet with no hazard that its pool has. */
  readonly subjects?: readonly (NodeProcess & { warnings: readonly Warning[] })[];
  readonly pool?: string | null;
  readonly untilMs?: number;
}

interface Click {
  readonly offer: Offer;
  /** How many upheavals came before it. */
  readonly era: number;
  isAnswered: boolean;
  voidAtMs: number;
}

/** A stop of one offer, or a pause. */
interface Stop {
  readonly id: string | null;
  readonly cluster: World;
  readonly atMs: number;
  readonly era: number;
  /** If a call failed meanwhile, only the store may know of it, and it can be lost with the store. */
  readonly isWitnessed: boolean;
}

/** Plays one random history in which all that consent hangs on changes. Returns what was broken. */
async function play(seed: number, { hasWitness = true } = {}) {
  const time = Object.assign(new Scheduler(seed), {
    stepsPerTurn: [2, 12, 30, 60],
    mishapRate: 0.004,
  });
  const kind = { downtimesMs: [2000], delaysMs: [1000] };
  const clusters = ['first', 'second'].map((name) => Object.assign(new World(time, name), kind));
  const store = clusters[0]!;
  let [cluster, name] = [store, 'lab'];
  const startReplica = () => replicaIn(cluster, time, POLICY, { name, storeOf: store });
  let replicas = [startReplica(), startReplica()];
  const any = () => time.pick(replicas);

  const broken: string[] = [];
  const seen = new Set<string>();
  const [offers, clicks]: [Offer[], Click[]] = [[], []];
  let stops: Stop[] = [];
  let resumes = { begun: 0, underWay: 0 };
  const snapshots = [new Map(store.values)];
  const looks: { cluster: World; node: string; atMs: number; pool: string; warnings: Warning[] }[] =
    [];
  const launches = new Map<string, { authority: string; atMs: number }>();

  store.onSwap = (key, text) => {
    if (!key.startsWith('restarts:')) return;
    snapshots.push(new Map(store.values));
    for (const { id, approvalId, launch } of (JSON.parse(text).value as LedgerState).restarts) {
      const [key, authority] = [`${id} ${launch?.deadlineMs}`, approvalId];
      if (launch && !launches.has(key)) launches.set(key, { authority, atMs: time.nowMs });
    }
  };

  /** What is wrong with this click as the ground for this pod, if anything. */
  function faultOf(
    { offer, era, voidAtMs }: Click,
    order: PodOrder,
    where: World,
    launchedAtMs: number,
  ) {
    const isPast = (atMs = Infinity) => atMs < time.nowMs - IN_FLIGHT_MS;
    const subject = offer.subjects?.find(({ node }) => node === order.nodeName);
    const before = looks.filter(
      (look) =>
        look.cluster === where &&
        look.node === order.nodeName &&
        look.atMs >= launchedAtMs - INSPECTION_AGE_MS,
    );
    const shown = subject?.warnings.map(({ text }) => text) ?? [];
    const faults = {
      'for another cluster': offer.cluster !== where,
      'for another node': !!offer.subjects && !subject,
      'for another program': componentOf(subject ?? {}) !== componentOf(order),
      'for other hazards': !before.some((look) =>
        look.warnings.every(({ text }) => shown.includes(text)),
      ),
      'for another pool':
        !!offer.pool &&
        !poolsSince(where, order.nodeName, launchedAtMs - INSPECTION_AGE_MS).includes(offer.pool),
      'past its date': isPast(offer.untilMs),
      'from before a rollback': isPast(voidAtMs),
      // A rollback can bring back an offer that was declined. A click on it then is new consent.
      stopped: stops.some((stop) => stop.id === offer.id && stop.era >= era && isPast(stop.atMs)),
      paused: stops.some((stop) => stop.id === null && stop.cluster === where && isPast(stop.atMs)),
    };
    return Object.entries(faults).find(([, holds]) => holds)?.[0];
  }

  const moves: { cluster: World; node: string; from: string; atMs: number }[] = [];
  const poolsSince = (where: World, node: string, sinceMs: number) => [
    where.nodes.get(node)!.pool,
    ...moves
      .filter((m) => m.cluster === where && m.node === node && m.atMs >= sinceMs)
      .map(({ from }) => from),
  ];

  for (const where of clusters) {
    where.onInspect = (node) =>
      looks.push({ cluster: where, node, atMs: time.nowMs, ...where.nodes.get(node)! });
    where.onCreate = (order) => {
      const { authority, atMs } = launches.get(`${order.requestId} ${order.deadlineMs}`)!;
      const grounds = clicks.filter(({ offer }) => offer.id === authority);
      const faults = grounds.map((click) => faultOf(click, order, where, atMs));
      const ground = grounds[faults.indexOf(undefined)];
      if (!ground)
        return void broken.push(`a pod on consent that was ${faults[0] ?? 'never given'}`);
      seen.add(`a pod for a ${ground.offer.kind}`).add(`a pod for ${componentOf(order)}`);
      if (where.nodes.get(order.nodeName)!.warnings.length > 0) seen.add('a pod despite a hazard');
    };
  }

  /** An answer that says "stopped" binds the bot from then on. */
  async function stop(id: string | null, act: () => Promise<boolean>) {
    const [where, alias, mishaps, era, { begun, underWay }] = [
      cluster,
      name,
      time.mishaps,
      upheavals,
      resumes,
    ];
    if (!(await act()) || era !== upheavals || alias !== name) return;
    if (id === null && (underWay > 0 || resumes.begun > begun)) return;
    stops.push({
      id,
      cluster: where,
      era,
      atMs: time.nowMs,
      isWitnessed: time.mishaps === mishaps,
    });
  }

  let upheavals = 0;
  function upheaval({ restartsBot }: { restartsBot: boolean }) {
    upheavals++;
    stops = stops.filter(({ isWitnessed }) => isWitnessed);
    if (!hasWitness) for (const each of clusters) each.leases = () => NO_WITNESS;
    if (!restartsBot) return;
    for (const { life } of replicas) life.alive = false;
    replicas = [startReplica(), startReplica()];
  }

  const pickOffer = () => time.pick(offers.slice(-4)) as Offer | undefined;
  await playMoves(clusters, time, 130, [
    [22, () => any().reconcile()],
    [4, () => any().keep()],
    [1, () => any().tell()],
    [
      2.5,
      async () => {
        const [where, component] = [cluster, time.pick(['kubelet', 'runtime'] as const)];
        const request = await any().approvals.askForNode(
          { node: time.pick(NODES), component },
          'U003',
        );
        offers.push({
          kind: 'request',
          id: request.id,
          cluster: where,
          terms: termsOf(request),
          subjects: [request],
        });
      },
    ],
    [
      1,
      async () => {
        const [where, diagnoses] = [cluster, NODES.map((node) => leakingOn(node, time.nowMs))];
        const { approvals } = any();
        const rollout = await approvals.askForList(
          await planForNodes(approvals, diagnoses, 'kubelet'),
          'U003',
        );
        if (rollout.waiting.length > 0)
          offers.push({
            kind: 'rollout',
            id: rollout.id,
            cluster: where,
            subjects: rollout.waiting,
          });
      },
    ],
    [
      1,
      async () => {
        const [where, pool] = [cluster, time.pick([null, 'a', 'a'])];
        const untilMs = time.nowMs + time.pick([100_000, 3_000_000]);
        const wish = standingWish(5, untilMs + time.jumpMs, pool && `pool=${pool}`);
        const { id } = await any().approvals.askForCause(wish, 'U003');
        offers.push({ kind: 'standing approval', id, cluster: where, pool, untilMs });
      },
    ],
    [
      6,
      async () => {
        const offer = pickOffer();
        if (!offer) return;
        const click = { offer, era: upheavals, isAnswered: false, voidAtMs: Infinity };
        clicks.push(click);
        await any().approvals.approve(offer.id, {
          by: 'U001',
          terms: offer.terms,
        });
        click.isAnswered = true;
      },
    ],
    [
      1.2,
      async () => {
        const [offer, { approvals }] = [pickOffer(), any()];
        if (offer?.cluster !== cluster) return;
        await stop(offer.id, async () => {
          const { refusal } = await approvals.callOff(offer.id, 'U003');
          return !refusal || refusal.cause.includes('no new pod');
        });
      },
    ],
    [
      0.3,
      () =>
        stop(null, () =>
          any()
            .approvals.pause('U003')
            .then(() => true),
        ),
    ],
    [
      1.5,
      async () => {
        stops = stops.filter(({ id }) => id !== null);
        resumes = { begun: resumes.begun + 1, underWay: resumes.underWay + 1 };
        await any().approvals.resume('U001', true);
        resumes = { ...resumes, underWay: resumes.underWay - 1 };
      },
    ],
    [0.6, () => void (cluster.refusesPods = !cluster.refusesPods && time.random() < 0.7)],
    [
      0.8,
      () => {
        const node = cluster.nodes.get(time.pick(NODES))!;
        node.warnings = time
          .pick([[], ['NFS'], ['NFS', 'GPU']])
          .map((text) => ({ text, names: [] }));
      },
    ],
    [
      3,
      () => {
        // Mostly a node whose restart is queued, since the move matters only then.
        const { restarts = [] } =
          JSON.parse(store.values.get(`restarts:${name}`) ?? '{}').value ?? {};
        const queued = restarts.find(({ state }) => state.kind === 'queued')?.node;
        if (!queued && time.random() < 0.8) return;
        const node = queued ?? time.pick([...cluster.nodes.keys()]);
        moves.push({ cluster, node, from: cluster.nodes.get(node)!.pool, atMs: time.nowMs });
        cluster.nodes.get(node)!.pool = 'b';
      },
    ],
    [
      0.4,
      () => {
        // The store falls back to a snapshot, or comes back empty.
        snapshots.length = 1 + Math.floor(time.random() ** 0.3 * snapshots.length);
        store.values.clear();
        for (const [key, text] of snapshots.at(-1)!) store.values.set(key, text);
        const { sequence = 0 } =
          JSON.parse(store.values.get(`restarts:${name}`) ?? '{}').value ?? {};
        const { testimony } = cluster.lease ?? {};
        if (testimony?.cluster === name && sequence < testimony.sequence) {
          seen.add('a rollback');
          for (const click of clicks.filter(
            (each) => each.isAnswered && each.offer.cluster === cluster,
          ))
            click.voidAtMs = Math.min(click.voidAtMs, time.nowMs);
        }
        upheaval({ restartsBot: time.random() < 0.6 });
      },
    ],
    [0.15, () => ((name = name === 'lab' ? 'renamed' : 'lab'), upheaval({ restartsBot: true }))],
    [
      0.15,
      () => (
        (cluster = clusters.find((each) => each !== cluster)!),
        upheaval({ restartsBot: true })
      ),
    ],
    [0.1, () => void (time.jumpMs = time.pick([20, -20]) * DAY_MS)],
    [2, () => void (time.jumpMs = 0)],
  ]);

  for (const entry of store.trail) {
    const [reason] =
      /another cluster|knew this cluster|NFS|no longer is|called off/.exec(entry) ?? [];
    if (reason) seen.add(reason);
  }
  return { broken, seen };
}

const NO_WITNESS = {
  read: () => Promise.reject(new ProblemError({ code: 'no-witness', cause: '', next: '' })),
} as never;

test('in 300 histories of stops, rollbacks, renames and clock jumps, every pod has live consent', async () => {
  const counts = new Map<string, number>();
  for (let seed = 1; seed <= 300; seed++) {
    const { broken, seen } = await play(seed);
    expect(broken, `seed ${seed}`).toEqual([]);
    for (const each of seen) counts.set(each, (counts.get(each) ?? 0) + 1);
  }
  // The histories must get this far, or their passing would say little.
  for (const reached of [
    ...['a request', 'a rollout', 'a standing approval', 'kubelet', 'runtime'].map(
      (what) => `a pod for ${what}`,
    ),
    'a pod despite a hazard',
    'a rollback',
    'another cluster',
    'knew this cluster',
    'NFS',
    'no longer is',
  ]) {
    expect(counts.get(reached) ?? 0, reached).toBeGreaterThan(3);
  }
}, 900_000);

test('the same histories do catch a bot that has no witness', async () => {
  let broken: string[] = [];
  for (let seed = 1; seed <= 300 && broken.length === 0; seed++) {
    ({ broken } = await play(seed, { hasWitness: false }));
  }
  expect(broken).not.toEqual([]);
});
