import { describe, expect, test } from 'vitest';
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
import { newRollout, openRollout } from '../../../../src/features/restarts/rules/rollout.ts';
import { readSettings } from '../../../../src/platform/config/read-settings.ts';
import { CLUSTER_SETTINGS } from '../../../../src/platform/config/settings.ts';
import { SYSTEM_CLOCK } from '../../../../src/platform/system/clock.ts';
import { SILENT_LOG } from '../../../../src/platform/system/log.ts';
import { storageOn, testStore } from '../../../support/stores.ts';

/** A ledger in which these nodes were approved, a second apart. */
async function approved(nodes: string[], env = {}) {
  const clock = { ...SYSTEM_CLOCK, atMs: 0, nowMs: () => clock.atMs };
  const policy = readSettings(CLUSTER_SETTINGS, { RESTART_APPROVERS: 'U001', ...env });
  const book = new LedgerStore(storageOn(await testStore()).tables.ledgers, 'lab', policy, clock);
  for (const node of nodes) {
    clock.atMs += 1000;
    await book.change((ledger) => {
      const shown = {
        node,
        uid: node,
        processStartMs: 0,
        doomed: [],
        warnings: [],
        diagnosis: null,
      };
      approve(ledger, openOrJoin(ledger, newNodeApproval(ledger, shown, node), 'U001'), {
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
  const shown = (node: string) => ({
    node,
    uid: node,
    processStartMs: 0,
    doomed: [],
    warnings: [],
    diagnosis: null,
  });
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
