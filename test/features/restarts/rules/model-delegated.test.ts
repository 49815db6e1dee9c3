import { expect, test } from 'vitest';
import { standingWish } from '../../../../bench/eval/simulated-leak.ts';
import { DAY_MS } from '../../../../src/core/node/units.ts';
import type { LedgerState } from '../../../../src/features/restarts/rules/ledger.ts';
import { holdsSlot, type Restart } from '../../../../src/features/restarts/rules/restart.ts';
import { readSettings } from '../../../../src/platform/config/read-settings.ts';
import { CLUSTER_SETTINGS } from '../../../../src/platform/config/settings.ts';
import type { AuditEntry } from '../../../../src/platform/store/audit-entry.ts';
import { isAtRest, playMoves, replicaIn } from './model/replica.ts';
import { Scheduler } from './model/scheduler.ts';
import { MANY_NODES, World } from './model/world.ts';

const [CONCURRENCY, WIDTH] = [3, 2];
/** A launch rests on a look at the approvers that is at most this old. */
const INSPECTION_AGE_MS = 120_000;

const policies = [false, true].map((second) =>
  readSettings(CLUSTER_SETTINGS, {
    RESTART_APPROVERS: 'U001,U002',
    RESTART_SECOND_APPROVER: String(second),
    RESTART_COOLDOWN: '0',
    RESTART_DAILY_CAP: '1000',
    RESTART_REQUEST_TTL: '10m',
    RESTART_SETTLE: '5s',
    RESTART_STANDING_MAX: '1h',
    RESTART_CONCURRENCY: String(CONCURRENCY),
    ROLLOUT_CONCURRENCY: String(WIDTH),
  }),
);

/** What the test itself knows of a standing approval or a rollout. */
interface Authority {
  readonly id: string;
  readonly isStanding: boolean;
  readonly untilMs: number;
  readonly clickers: Set<string>;
  isRevoked: boolean;
  successes: number;
}

/** Plays one random history of standing approvals and wide rollouts. */
async function play(seed: number, { hasAtomicSwap = true } = {}) {
  const time = Object.assign(new Scheduler(seed), { stepsPerTurn: [1, 8, 20, 40] });
  // Kinder nodes than in the other model, or few rollouts would get past their first.
  const world = Object.assign(new World(time), {
    hasAtomicSwap,
    downtimesMs: [...Array(12).fill(2000), 40_000, 600_000],
    delaysMs: [...Array(12).fill(1000), 130_000, Infinity],
  });
  const policy = policies[Number(seed % 4 === 0)]!;
  const broken: string[] = [];
  const seen = new Set<string>();
  const authorities: Authority[] = [];
  const removedAtMs = new Map<string, number>();
  let firingSinceMs = Infinity;
  const surroundings = {
    isApprover: (by: string) => !removedAtMs.has(by),
    blockers: () => (firingSinceMs < Infinity ? { firing: ['Incident'] } : null),
  };
  const startReplica = () => replicaIn(world, time, policy, surroundings);
  const replicas = [startReplica(), startReplica()];
  const isLongAgo = (atMs = Infinity) => atMs < time.nowMs - INSPECTION_AGE_MS;
  const authorityOf = ({ approvalId }: Restart) => authorities.find(({ id }) => id === approvalId);

  const [launched, succeeded] = [new Set<string>(), new Set<string>()];
  world.onSwap = (key, text) => {
    if (key !== 'restarts:lab') return;
    const { restarts } = JSON.parse(text).value as LedgerState;
    for (const request of restarts) {
      const authority = authorityOf(request);
      const { state, id, launch } = request;
      if (state.kind === 'done' && state.outcome.kind === 'restarted' && !succeeded.has(id)) {
        succeeded.add(id);
        if (authority) authority.successes++;
      }
      if (state.kind !== 'launching' || launched.has(id)) continue;
      launched.add(id);
      const approvers = [...(authority?.clickers ?? [])].filter(
        (by) => !isLongAgo(removedAtMs.get(by)),
      );
      if (!authority || approvers.length < (policy.RESTART_SECOND_APPROVER ? 2 : 1)) {
        broken.push('a launch without its approvers');
        continue;
      }
      if (authority.isRevoked) broken.push('a launch after a revocation');
      if (launch!.atMs >= authority.untilMs) broken.push('a launch after the date');
      if (isLongAgo(firingSinceMs)) broken.push('a launch under a blocking alert');
      const together = restarts.filter(
        (other) => holdsSlot(other) && authorityOf(other) === authority,
      );
      if (together.length > (authority.successes > 0 ? WIDTH : 1)) broken.push('too wide');
      seen.add(
        `${authority.isStanding ? 'standing approval' : 'rollout'} with ${together.length} at once`,
      );
    }
  };
  world.onCreate = (order) => {
    if (!launched.has(order.requestId)) broken.push('a pod that was never launched');
    const live = [order, ...world.pods.map((pod) => pod.order)].filter((each) =>
      world.couldFire(each),
    );
    if (new Set(live.map(({ requestId }) => requestId)).size > CONCURRENCY) {
      broken.push('more restarts that could fire than allowed');
    }
  };

  const note = (id: string, isStanding: boolean, untilMs: number) =>
    void authorities.push({
      id,
      isStanding,
      untilMs,
      clickers: new Set(),
      isRevoked: false,
      successes: 0,
    });
  const any = () => time.pick(replicas);
  await playMoves([world], time, 150, [
    [24, () => any().reconcile()],
    [6, () => any().keep()],
    [1, () => any().tell()],
    [1, () => any().notify()],
    [
      1,
      async () => {
        const untilMs = time.nowMs + time.pick([60_000, 200_000, 3_000_000]);
        const selector = time.pick([null, 'pool=a']);
        const { id } = await any().approvals.askForCause(
          standingWish(5, untilMs, selector),
          'U003',
        );
        note(id, true, untilMs);
      },
    ],
    [
      0.6,
      async () => {
        // A backlog begins at 50 nodes, so this one is made below the service that would ask for it.
        const [first, ...rest] = [...world.nodes].map(([node, { uid, startMs }]) => ({
          node,
          uid,
          processStartMs: startMs,
          doomed: [],
          warnings: [],
          diagnosis: null,
        }));
        const later = { cause: `cause-${time.random()}`, nodes: rest };
        const plan = { component: 'kubelet', first: [first!], later, leftOut: [] } as const;
        note((await any().approvals.askForList(plan, 'U003')).id, false, Infinity);
      },
    ],
    [
      5,
      async () => {
        const [authority, by] = [time.pick(authorities.slice(-3)), time.pick(['U001', 'U002'])];
        if (!authority || removedAtMs.has(by)) return;
        authority.clickers.add(by);
        await any().approvals.approve(authority.id, { by });
      },
    ],
    [
      0.7,
      async () => {
        const authority = time.pick(authorities.slice(-3));
        if (!authority) return;
        if ((await any().approvals.callOff(authority.id, 'U003')).refusal) return;
        authority.isRevoked = true;
      },
    ],
    [
      0.4,
      () => {
        // Only once they have approved something, or they would never get to.
        if (authorities.some(({ clickers, isStanding }) => isStanding && clickers.has('U001')))
          removedAtMs.set('U001', removedAtMs.get('U001') ?? time.nowMs);
      },
    ],
    [0.1, () => void (firingSinceMs = firingSinceMs < Infinity ? Infinity : time.nowMs)],
    [0.1, () => any().approvals.pause('U003')],
    [1, () => any().approvals.resume('U002', true)],
    [0.2, () => world.disturb(time.pick(MANY_NODES), time.random() < 0.3)],
    [
      1,
      () => {
        const index = time.pick([0, 1]);
        replicas[index]!.life.alive = false;
        replicas[index] = startReplica();
      },
    ],
  ]);

  // Then peace, with no keeper: one healthy replica must bring everything to an end.
  time.mishapRate = 0;
  firingSinceMs = Infinity;
  await time.settle();
  const last = startReplica();
  const ledger = () => JSON.parse(world.values.get('restarts:lab')!).value as LedgerState;
  const isEmpty = () => {
    const { restarts, approvals, outbox, notices } = ledger();
    return restarts.length + approvals.length + outbox.length + notices.length === 0;
  };
  for (let round = 0; round === 0 || (round < 200 && !isEmpty()); round++) {
    void last.approvals.resume('U002', true);
    for (const job of [last.reconcile, last.tell, last.notify]) job();
    await time.settle();
    await time.advance(round < 6 ? 20_000 : isAtRest(ledger()) ? DAY_MS : 200_000);
    world.tick();
  }
  if (!isEmpty()) broken.push('something is stuck');
  if (world.pods.some(({ exists }) => exists)) broken.push('a pod was left behind');

  const trail = [...world.trail].map((text) => JSON.parse(text).value as AuditEntry);
  const restarted = world.restarts.map(({ id }) => id);
  if (new Set(restarted).size < restarted.length) broken.push('one request restarted twice');
  for (const { event, grant, text } of trail) {
    seen.add(event === 'grant-ended' ? text.replace(/ It made.*/, '') : event);
    if (/are halted, since (the record|another)/.test(text)) broken.push('a loss was imagined');
    const authority = authorities.find(({ id }) => id === grant?.id);
    const isNamed =
      grant?.approvers.length && grant.approvers.every((by) => authority?.clickers.has(by));
    if (event === 'started' && grant && !isNamed)
      broken.push('the trail names the wrong approvers');
  }
  return { broken, seen };
}

test('100 histories of standing approvals, revocations and wide rollouts break no promise', async () => {
  const counts = new Map<string, number>();
  for (let seed = 1; seed <= 100; seed++) {
    const { broken, seen } = await play(seed);
    expect(broken, `seed ${seed}`).toEqual([]);
    for (const each of seen) counts.set(each, (counts.get(each) ?? 0) + 1);
  }
  // The histories must get this far, or their passing would say little.
  for (const reached of [
    'standing approval with 2 at once',
    'rollout with 2 at once',
    'grant-suspended',
    'rollout-stopped',
    'A person ended it.',
    'It has reached its date.',
    'An approver has since lost that right, or it now takes two.',
  ]) {
    expect(counts.get(reached) ?? 0, reached).toBeGreaterThan(1);
  }
}, 900_000);

test('the same histories do catch a store whose swap is not atomic', async () => {
  let broken: string[] = [];
  for (let seed = 1; seed <= 100 && broken.length === 0; seed++) {
    ({ broken } = await play(seed, { hasAtomicSwap: false }));
  }
  expect(broken).not.toEqual([]);
});
