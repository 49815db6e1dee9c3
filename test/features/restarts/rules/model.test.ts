import { CLUSTER_SETTINGS } from '../../../../src/platform/config/settings.ts';
import { readSettings } from '../../../../src/platform/config/read-settings.ts';
import { expect, test } from 'vitest';
import type { NodeProcess } from '../../../../src/core/node/node-process.ts';
import { DAY_MS } from '../../../../src/core/node/units.ts';
import { planForNodes } from '../../../../src/features/restarts/plan-rollout.ts';
import type { LedgerState } from '../../../../src/features/restarts/rules/ledger.ts';
import type { AuditEntry } from '../../../../src/platform/store/audit-entry.ts';
import { isAtRest, leakingOn, playMoves, replicaIn } from './model/replica.ts';
import { Scheduler } from './model/scheduler.ts';
import { NODES, World } from './model/world.ts';

const policies = [false, true].map((second) =>
  readSettings(CLUSTER_SETTINGS, {
    RESTART_APPROVERS: 'U001,U002',
    RESTART_SECOND_APPROVER: String(second),
    // The rate limits are out of the way, so that they cannot hide a double restart.
    RESTART_COOLDOWN: '0',
    RESTART_DAILY_CAP: '1000',
    RESTART_REQUEST_TTL: '10m',
    RESTART_SETTLE: '5s',
  }),
);

/** What the test itself knows of a button: what it showed, and who has pressed it. */
interface Shown {
  readonly id: string;
  readonly subjects: readonly NodeProcess[];
  readonly clickers: Set<string>;
  /** A check's button approves whichever request its kubelet has at the click. */
  readonly isDraft: boolean;
}

/** Plays one random history. Returns the broken promises, and what came to pass. */
async function play(seed: number, { hasAtomicSwap = true } = {}) {
  const time = new Scheduler(seed);
  const world = Object.assign(new World(time), { hasAtomicSwap });
  const policy = policies[Number(seed % 4 === 0)]!;

  const broken: string[] = [];
  const buttons: Shown[] = [];
  const calledOff = new Set<string>();
  const ledger = () => JSON.parse(world.values.get('restarts:lab')!).value as LedgerState;

  const startReplica = () => replicaIn(world, time, policy);
  const replicas = [startReplica(), startReplica()];

  world.onCreate = (order) => {
    const isFor = ({ node, processStartMs }: NodeProcess) =>
      node === order.nodeName && Math.abs(order.startedByMs - processStartMs) <= 2000;
    const needed = policy.RESTART_SECOND_APPROVER ? 2 : 1;
    const shown = buttons.filter(({ subjects }) => subjects.some(isFor));
    const viaDrafts = shown.flatMap(({ isDraft, clickers }) => (isDraft ? [...clickers] : []));
    if (!shown.some(({ clickers }) => new Set([...clickers, ...viaDrafts]).size >= needed)) {
      broken.push('a pod for a process that nobody approved');
    }
    if (!world.couldFire(order)) return;
    if (!ledger().restarts.some(({ launch }) => launch?.deadlineMs === order.deadlineMs)) {
      broken.push('a pod whose deadline was not saved');
    }
    if (
      world.pods.some(
        (pod) => pod.order.requestId !== order.requestId && world.couldFire(pod.order),
      )
    ) {
      broken.push('two restarts that could fire at once');
    }
  };

  function show(id: string, subjects: readonly NodeProcess[], isDraft = false) {
    if (!buttons.some((button) => button.id === id))
      buttons.push({ id, subjects, clickers: new Set(), isDraft });
  }
  const anyReplica = () => time.pick(replicas).approvals;
  const moves: [weight: number, move: () => Promise<unknown> | void][] = [
    [20, () => time.pick(replicas).reconcile()],
    [2, () => time.pick(replicas).tell()],
    [
      3,
      async () => {
        const node = time.pick(NODES);
        // Half the buttons are a check's, and stand for no request until they are pressed.
        const isDraft = time.random() < 0.5;
        const offer = await (isDraft
          ? anyReplica().draft({ node })
          : anyReplica().askForNode({ node }, 'U003'));
        show(offer.id, [offer], isDraft);
      },
    ],
    [
      0.5,
      async () => {
        const approvals = anyReplica();
        const plan = await planForNodes(
          approvals,
          NODES.map((node) => leakingOn(node, time.nowMs)),
          'kubelet',
        );
        const rollout = await approvals.askForList(plan, 'U003');
        if (rollout.waiting.length > 0) show(rollout.id, rollout.waiting);
      },
    ],
    [
      6,
      async () => {
        const [button, by] = [time.pick(buttons.slice(-4)), time.pick(['U001', 'U002'])];
        button?.clickers.add(by);
        if (button) await anyReplica().approve(button.id, { by });
      },
    ],
    [
      1,
      async () => {
        const id = time.pick(buttons.slice(-4))?.id;
        const decision = id && (await anyReplica().callOff(id, 'U003'));
        if (decision && decision.refusal === null) calledOff.add(decision.report!.id);
      },
    ],
    [0.2, () => anyReplica().pause('U003')],
    [1, () => anyReplica().resume('U001', true)],
    [0.3, () => world.disturb(time.pick(NODES), time.random() < 0.3)],
    [
      1.5,
      () => {
        const index = time.pick([0, 1]);
        replicas[index]!.life.alive = false;
        replicas[index] = startReplica();
      },
    ],
  ];
  await playMoves([world], time, 120, moves);

  // Then peace: one healthy replica must bring everything to an end.
  time.mishapRate = 0;
  await time.settle();
  const last = startReplica();
  const isEmpty = ({ restarts, approvals, outbox, notices }: LedgerState) =>
    restarts.length + approvals.length + outbox.length + notices.length === 0;
  for (let round = 0; round === 0 || (round < 200 && !isEmpty(ledger())); round++) {
    void last.approvals.resume('U001', true);
    last.reconcile();
    last.tell();
    last.notify();
    await time.settle();
    await time.advance(round < 6 ? 20_000 : isAtRest(ledger()) ? DAY_MS : 70_000);
    world.tick();
  }
  if (!isEmpty(ledger())) broken.push('a request or a lock is stuck');
  if (world.pods.some(({ exists }) => exists)) broken.push('a pod was left behind');

  const trail = [...world.trail].map((text) => JSON.parse(text).value as AuditEntry);
  const restarted = world.restarts.map(({ id }) => id);
  if (new Set(restarted).size < restarted.length) broken.push('one request restarted twice');
  if (restarted.some((id) => calledOff.has(id))) broken.push('a restart that was called off ran');
  for (const id of restarted) {
    const events = trail.filter(({ requestId }) => requestId === id).map(({ event }) => event);
    if (events.filter((event) => event === 'started').length !== 1) broken.push('not started once');
    if (events.includes('never-ran') || events.includes('refused'))
      broken.push('a restart was denied');
  }
  for (const { event, requestId, node } of trail) {
    const isOurs = restarted.includes(requestId!) || world.nodes.get(node!)?.disturbed;
    if (event === 'restarted' && !isOurs) broken.push('a restart was claimed that never happened');
  }
  if (trail.some(({ text }) => /its store has|are halted, since (the record|another)/.test(text)))
    broken.push('a loss was imagined');

  // Last, a restart that nothing stands against must run, after a minute of API errors.
  await time.advance(600_000); // The longest that a kubelet stays down
  void last.approvals.resume('U001', true);
  await time.settle();
  const asked = last.approvals.askForNode({ node: 'a' }, 'U003').catch(() => null);
  await time.settle();
  const offer = await asked;
  if (!offer) return { broken: [...broken, 'no restart was offered'], events: [] };
  const { id } = offer;
  show(id, [offer]);
  for (const by of ['U001', 'U002']) {
    buttons.at(-1)!.clickers.add(by);
    void last.approvals.approve(id, { by });
    await time.settle();
  }

  const hasPod = () => world.pods.some(({ order }) => order.requestId === id);
  for (let round = 0; round < 60 && !hasPod(); round++) {
    world.apiErrorRate = round < 20 ? 1 / 3 : 0;
    last.reconcile();
    await time.settle();
    await time.advance(3000);
  }
  if (!hasPod()) broken.push('an approved restart did not run');
  return { broken, events: trail.map(({ event }) => event) };
}

test('1,000 histories of clicks, crashes, timeouts and two replicas break no promise', async () => {
  const counts = new Map<string, number>();
  for (let seed = 1; seed <= 1000; seed++) {
    const { broken, events } = await play(seed);
    expect(broken, `seed ${seed}`).toEqual([]);
    for (const event of events) counts.set(event, (counts.get(event) ?? 0) + 1);
  }
  // The histories must reach every ending, or their passing would say little.
  const endings = ['restarted', 'failed', 'never-ran', 'superseded', 'node-gone', 'refused'];
  for (const event of [...endings, 'cancelled', 'declined', 'expired', 'rollout-ended']) {
    expect(counts.get(event), event).toBeGreaterThan(10);
  }
}, 900_000);

test('the same histories do catch a store whose swap is not atomic', async () => {
  let broken: string[] = [];
  for (let seed = 1; seed <= 200 && broken.length === 0; seed++) {
    ({ broken } = await play(seed, { hasAtomicSwap: false }));
  }
  expect(broken).not.toEqual([]);
});

test('a first click whose write loses a race still approves', async () => {
  const time = Object.assign(new Scheduler(1), { mishapRate: 0 });
  const world = new World(time);
  let racesToLose = 0;
  const store: World['store'] = (life) => {
    const real = world.store(life);
    return { ...real, swap: async (...args) => racesToLose-- <= 0 && real.swap(...args) };
  };
  const { approvals } = replicaIn(world, time, policies[0]!, { storeOf: { store } });
  const [draft] = await Promise.all([approvals.draft({ node: NODES[0] }), time.settle()]);
  racesToLose = 1;
  const [click] = await Promise.all([approvals.approve(draft.id, { by: 'U001' }), time.settle()]);
  expect(racesToLose).toBeLessThan(0);
  expect(click.refusal).toBeNull();
});
