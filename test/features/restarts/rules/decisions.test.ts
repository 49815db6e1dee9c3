import { describe, expect, test } from 'vitest';
import { standingWish } from '../../../../bench/eval/simulated-leak.ts';
import { HOUR_MS } from '../../../../src/core/node/units.ts';
import { LedgerStore } from '../../../../src/features/restarts/ledger-store.ts';
import { Reconciler, type ReconcilerParts } from '../../../../src/features/restarts/reconciler.ts';
import { approve, callOff } from '../../../../src/features/restarts/rules/decisions.ts';
import { finish } from '../../../../src/features/restarts/rules/endings.ts';
import { waitOf } from '../../../../src/features/restarts/rules/gates.ts';
import type { Ledger } from '../../../../src/features/restarts/rules/ledger.ts';
import {
  declareEmergency,
  newNodeApproval,
  openOrJoin,
  takeFromRollout,
} from '../../../../src/features/restarts/rules/one-node.ts';
import { pause, resume } from '../../../../src/features/restarts/rules/pause.ts';
import { tidy } from '../../../../src/features/restarts/rules/queue.ts';
import { isFinal, reportOf } from '../../../../src/features/restarts/rules/report.ts';
import { makeRestart } from '../../../../src/features/restarts/rules/making.ts';
import { openStanding } from '../../../../src/features/restarts/rules/standing/standing-approval.ts';
import { conclude } from '../../../../src/features/restarts/rules/withdrawal.ts';
import { reportView } from '../../../../src/features/restarts/slack/approval-messages.ts';
import { newRollout, openRollout } from '../../../../src/features/restarts/rules/rollout.ts';
import { readSettings } from '../../../../src/platform/config/read-settings.ts';
import { CLUSTER_SETTINGS } from '../../../../src/platform/config/settings.ts';
import { SYSTEM_CLOCK } from '../../../../src/platform/system/clock.ts';
import { SILENT_LOG } from '../../../../src/platform/system/log.ts';
import { storageOn, testStore } from '../../../support/stores.ts';

const shown = (node: string) => ({
  node,
  uid: node,
  processStartMs: 0,
  doomed: [],
  warnings: [],
  diagnosis: null,
});

const restarted = (unreadyPods: string[] = []) =>
  ({
    kind: 'restarted',
    rssBeforeBytes: 9e8,
    rssAfterBytes: 1e8,
    backInMs: 0,
    pods: 1,
    unreadyPods,
    departedPods: [],
  }) as const;

const LAUNCH = { atMs: 0, deadlineMs: HOUR_MS, namespace: 'n', rssBytes: 0, readyPods: [] };

/** A ledger in which these nodes were approved, a second apart. */
async function approved(nodes: string[], env = {}) {
  const clock = { ...SYSTEM_CLOCK, atMs: 0, nowMs: () => clock.atMs };
  const policy = readSettings(CLUSTER_SETTINGS, { RESTART_APPROVERS: 'U001', ...env });
  const book = new LedgerStore(storageOn(await testStore()).tables.ledgers, 'lab', policy, clock);
  for (const node of nodes) {
    clock.atMs += 1000;
    await book.change((ledger) => {
      approve(ledger, openOrJoin(ledger, newNodeApproval(ledger, shown(node), node), 'U001'), {
        by: 'U001',
      });
    });
  }
  return { book, clock };
}

test('restarts go in the order of their approval, an emergency first, within the limit', async () => {
  const ledger = await (await approved(['a', 'b', 'c'], { RESTART_CONCURRENCY: '2' })).book.read();
  const waits = () => ledger.state.restarts.map((request) => waitOf(ledger, request));
  expect(waits()).toEqual([null, null, { kind: 'slot', behind: 'b' }]);
  ledger.restart('c')!.emergency = { by: 'U001', reason: 'evictions' };
  expect(waits()).toEqual([null, { kind: 'slot', behind: 'a' }, null]);
  for (const id of ['a', 'b']) ledger.restart(id)!.state = { kind: 'launching' };
  expect(waits()[2]).toEqual({ kind: 'slot', behind: 'b' });
});

test('a pause holds an approved restart, and a long one ends it', async () => {
  const { book, clock } = await approved(['a']);
  await book.change((ledger) => pause(ledger, 'U002'));
  const stateAt = async (hours: number) => {
    clock.atMs = hours * HOUR_MS;
    await new Reconciler({
      askForBlockers: () => Promise.resolve(null),
      ledgers: book,
      witness: { confirm: () => book.read() },
      clock,
      log: SILENT_LOG,
    } as ReconcilerParts).pass();
    return (await book.read()).restart('a')!.state;
  };
  expect(await stateAt(11)).toEqual({ kind: 'queued', wait: { kind: 'paused', by: 'U002' } });
  expect(await stateAt(13)).toMatchObject({ outcome: { problem: { code: 'approval-lapsed' } } });
});

test('a halt outlasts a resume that was meant for several clusters', async () => {
  const ledger = await (await approved(['a'])).book.read();
  finish(ledger, ledger.restart('a')!, { kind: 'failed', reason: 'silence' });
  expect(resume(ledger, 'U001', false)).toEqual({ resumed: false, haltedBy: 'a' });
  expect(resume(ledger, 'U001', true)).toEqual({ resumed: true, haltedBy: 'a' });
  expect(ledger.state.halt).toBeNull();
});

describe('an approval of one node beside a rollout', () => {
  async function rolloutOf(nodes: string[], before: (ledger: Ledger) => unknown = () => null) {
    const ledger = await (await approved([])).book.read();
    before(ledger);
    const wish = { component: 'kubelet', first: nodes.map(shown), leftOut: [] } as const;
    const rollout = openRollout(ledger, newRollout(ledger, wish, 'all', 'U001'));
    approve(ledger, 'all', { by: 'U001' });
    return { ledger, rollout };
  }
  const ask = (ledger: Ledger) =>
    openOrJoin(ledger, newNodeApproval(ledger, shown('a'), 'own'), 'U002');

  test("that waits becomes the rollout's restart, and its buttons lead there", async () => {
    const { ledger, rollout } = await rolloutOf(['a', 'b'], ask);
    expect(ledger.state.restarts).toMatchObject([{ id: 'own', approvalId: 'all' }]);
    expect(approve(ledger, 'own', { by: 'U001' })?.code).toBe('already-approved');
    expect(callOff(ledger, 'own', 'U002')).toBeNull();
    expect([rollout.state.kind, rollout.tally.passedOver]).toEqual(['active', ['a']]);
  });

  test("that is an emergency does not run on the rollout's consent", async () => {
    const { ledger, rollout } = await rolloutOf(['a']);
    takeFromRollout(ledger, { node: 'a' });
    declareEmergency(ledger, ask(ledger), 'U001', 'evictions');
    expect(tidy(ledger).openRestart({ node: 'a' })).toBeUndefined();
    expect([rollout.state.kind, ledger.approval('own')!.consents]).toEqual(['ended', []]);
    expect(approve(ledger, 'own', { by: 'U001' })?.code).toBe('emergency-pending');
  });
});

test('a node that is slow to measure after its restart holds up no other restart', async () => {
  const { book, clock } = await approved(['a']);
  await book.change((ledger) => {
    const restart = ledger.restart('a')!;
    restart.launch = LAUNCH;
    finish(ledger, restart, restarted());
  });
  let answer: (dueAtMs: number) => void;
  const measured = new Promise<number>((resolve) => (answer = resolve));
  const reconciler = new Reconciler({
    askForBlockers: () => Promise.resolve(null),
    ledgers: book,
    witness: { confirm: () => book.read() },
    cluster: { deletePod: () => Promise.resolve() },
    measureAfter: () => measured,
    clock,
    log: SILENT_LOG,
  } as ReconcilerParts);
  let hasPassed = false;
  void reconciler.pass().then(() => (hasPassed = true));
  await expect.poll(() => hasPassed).toBe(true);
  const measuring = reconciler.measureRestarted();
  expect(isFinal(reportOf(await book.read(), 'a')!)).toBe(false);
  answer!(7);
  await measuring;
  expect((await book.read()).restart('a')!.state).toMatchObject({ podRemoved: true, dueAtMs: 7 });
});

describe('the restarts that are under way at a stop', () => {
  const LAUNCHED = { kind: 'launched', podProblem: null, troubleSinceMs: null } as const;
  const textIn = (ledger: Ledger) => JSON.stringify(reportView(reportOf(ledger, 'all')!));

  async function stoppedRollout() {
    const env = { RESTART_CONCURRENCY: '20', ROLLOUT_CONCURRENCY: '20' };
    const ledger = await (await approved([], env)).book.read();
    const first = Array.from({ length: 30 }, (_, index) => shown(`node-${index}`));
    const wish = { component: 'kubelet', first, leftOut: [] } as const;
    const rollout = openRollout(ledger, newRollout(ledger, wish, 'all', 'U001'));
    approve(ledger, 'all', { by: 'U001' });
    finish(ledger, ledger.underWay(rollout)[0]!, restarted());
    const underWay = tidy(ledger).underWay(rollout);
    for (const restart of underWay) Object.assign(restart, { state: LAUNCHED, launch: LAUNCH });
    callOff(ledger, 'all', 'U002');
    return { ledger, underWay };
  }

  test('do not keep a rollout from saying that it is stopping', async () => {
    const { ledger, underWay } = await stoppedRollout();
    underWay.at(-1)!.state = { ...LAUNCHED, podProblem: 'it could not be created' };
    expect(textIn(ledger)).toMatch(/Rolling restart stopping: 1 of 30.*pod has not fired/);
  });

  test('have a lost pod named, however many end after it', async () => {
    const { ledger, underWay } = await stoppedRollout();
    conclude(ledger, underWay[0]!, restarted(['shop/db-0']));
    expect(textIn(ledger)).toContain('shop/db-0');
    for (const restart of underWay.slice(1)) conclude(ledger, restart, restarted());
    expect(textIn(tidy(ledger))).toMatch(/Rolling restart stopped.*shop\/db-0/);
  });

  test("are followed by a standing approval's message, and a lost pod is told", async () => {
    const ledger = await (await approved([], { RESTART_STANDING_MAX: '30d' })).book.read();
    const approval = openStanding(ledger, standingWish(1, HOUR_MS), 'all', 'U001');
    approve(ledger, 'all', { by: 'U001' });
    const restart = makeRestart(ledger, approval, shown('a'), 'a');
    restart.state = LAUNCHED;
    callOff(ledger, 'all', 'U002');
    expect(isFinal(reportOf(ledger, 'all')!)).toBe(false);
    conclude(ledger, restart, restarted(['shop/db-0']));
    expect(isFinal(reportOf(ledger, 'all')!)).toBe(true);
    expect(ledger.state.notices).toMatchObject([{ reason: expect.stringContaining('shop/db-0') }]);
  });
});
