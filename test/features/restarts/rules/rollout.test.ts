import { finish } from '../../../../src/features/restarts/rules/endings.ts';
import { approve } from '../../../../src/features/restarts/rules/decisions.ts';
import {
  newRollout,
  openRollout,
  refill,
} from '../../../../src/features/restarts/rules/rollout.ts';
import { expect, test } from 'vitest';
import { emptyLedger, Ledger } from '../../../../src/features/restarts/rules/ledger.ts';
import { isDue, tidy } from '../../../../src/features/restarts/rules/queue.ts';
import type { Outcome } from '../../../../src/features/restarts/rules/restart.ts';
import { readSettings } from '../../../../src/platform/config/read-settings.ts';
import { CLUSTER_SETTINGS } from '../../../../src/platform/config/settings.ts';

const RESTARTED: Outcome = {
  kind: 'restarted',
  rssBeforeBytes: 9e8,
  rssAfterBytes: 1e8,
  backInMs: 0,
  pods: 0,
  unreadyPods: [],
  departedPods: [],
};
const NODES = Array.from({ length: 2000 }, (_, i) => ({
  node: `node-${i}`,
  uid: '',
  processStartMs: 0,
  doomed: [],
  warnings: [],
  diagnosis: null,
}));

/** Plays a rollout of 2,000 nodes in rounds, in each of which every restart that may go ends. */
function roll(outcomeOf: (node: string) => Outcome, list: typeof NODES | null = NODES.slice(50)) {
  const env = { RESTART_APPROVERS: 'U001', RESTART_CONCURRENCY: '20', ROLLOUT_CONCURRENCY: '5%' };
  const ledger = new Ledger(emptyLedger('lab'), readSettings(CLUSTER_SETTINGS, env), 0);
  const later = { cause: 'a-leak', nodes: NODES.slice(50) };
  const wish = {
    component: 'kubelet',
    first: NODES.slice(0, 50),
    later,
    leftOut: [],
  } as const;
  const rollout = openRollout(ledger, newRollout(ledger, wish, 'all', 'U001'));
  approve(ledger, 'all', { by: 'U001' });
  const rounds: string[][] = [];
  let mostHeld = 0;
  for (let round = 0; round < 500 && rollout.state.kind !== 'ended'; round++) {
    const due = tidy(ledger).state.restarts.filter(isDue);
    mostHeld = Math.max(mostHeld, ledger.state.restarts.length + rollout.waiting.length);
    for (const request of due) finish(ledger, request, outcomeOf(request.node));
    refill(ledger, rollout, list);
    rounds.push(due.map(({ node }) => node));
  }
  return { rounds, mostHeld, rollout, ending: ledger.state.outbox.at(-1)?.text };
}

test('2,000 nodes go in order, once each, the first alone, and few are in the ledger', () => {
  const { rounds, mostHeld, rollout, ending } = roll((node) =>
    node === 'node-0' ? { kind: 'superseded' } : RESTARTED,
  );
  expect(rounds.flat()).toEqual(NODES.map(({ node }) => node));
  // A node that was passed over has proven nothing, so the next goes alone too.
  expect(rounds.slice(0, 3).map(({ length }) => length)).toEqual([1, 1, 20]);
  expect(Math.max(...rounds.map(({ length }) => length))).toBe(20);
  expect(rollout.tally.passedOver).toEqual(['node-0']);
  expect(mostHeld).toBeLessThan(150);
  expect(ending).toBe('1,999 of 2,000 kubelets restarted.');
});

test('a restart that harms a pod is the last to be followed', () => {
  const { rounds, ending } = roll((node) =>
    node === 'node-300' ? { ...RESTARTED, unreadyPods: ['a/b'] } : RESTARTED,
  );
  expect(rounds.findLast(({ length }) => length > 0)).toContain('node-300');
  expect(ending).toMatch(/It stopped at `node-300`/);
});

test('a rollout whose list is lost ends, and says so', () => {
  expect(roll(() => RESTARTED, null).ending).toMatch(/^50 of 2,000 .* lost its list/);
});
