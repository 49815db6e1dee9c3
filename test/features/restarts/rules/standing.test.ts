import { describe, expect, test } from 'vitest';
import { simulateMonth } from '../../../../bench/eval/standing-month.ts';
import { type Outlook, totalsOf } from '../../../../src/core/node/outlook.ts';
import { DAY_MS, HOUR_MS, MIB } from '../../../../src/core/node/units.ts';
import { readDeadline } from '../../../../src/core/time/deadline.ts';
import { emptyLedger, Ledger } from '../../../../src/features/restarts/rules/ledger.ts';
import { paceOf } from '../../../../src/features/restarts/rules/pace.ts';
import { isRestartDue, momentOf } from '../../../../src/features/restarts/rules/standing/due.ts';
import { planUntil } from '../../../../src/features/restarts/rules/standing/plan.ts';
import { askForPerson } from '../../../../src/features/restarts/rules/standing/stuck.ts';
import { readSettings } from '../../../../src/platform/config/read-settings.ts';
import { CLUSTER_SETTINGS } from '../../../../src/platform/config/settings.ts';

const MONDAY_NOON = Date.UTC(2027, 0, 4, 12);
const ledgerWith = (env = {}) =>
  new Ledger(emptyLedger('lab'), readSettings(CLUSTER_SETTINGS, env), MONDAY_NOON);

const leak = (leftDays: number, ageDays: number, more: Partial<Outlook> = {}): Outlook => ({
  node: 'node-1',
  cause: 'a-leak',
  component: 'kubelet',
  evictionAtMs: MONDAY_NOON + leftDays * DAY_MS,
  bytesPerDay: 200 * MIB,
  startedAtMs: null,
  heldBytes: ageDays * 200 * MIB,
  isCritical: false,
  ...more,
});

test.each([
  ['within three days', leak(2.9, 5), {}, false, true],
  ['further off', leak(3.1, 5), {}, false, false],
  ['before the following window', leak(6, 5), { RESTART_WINDOWS: 'mon 09:00-17:00' }, false, true],
  [
    'after the following window',
    leak(7.5, 5),
    { RESTART_WINDOWS: 'mon 09:00-17:00' },
    false,
    false,
  ],
  [
    'critical, with no forecast',
    leak(0, 5, { evictionAtMs: null, isCritical: true }),
    {},
    false,
    true,
  ],
  ['critical, with little to free', leak(0.1, 0.1, { isCritical: true }), {}, false, false],
  ['near, but just restarted', leak(2, 0.5), {}, false, false],
  ['a fast leak again, with two days left', leak(2, 2), {}, true, false],
  ['a fast leak again, with one', leak(1, 3), {}, true, true],
  ['a slow leak again, with two', leak(2, 30), {}, true, true],
])('is a restart due? %s', (_, outlook, env, isAgain, isDue) => {
  expect(isRestartDue(outlook, momentOf(ledgerWith(env)), isAgain)).toBe(isDue);
});

describe('a plan for 28 days', () => {
  const planOf = (outlooks: Outlook[], env = {}) =>
    planUntil(ledgerWith(env), outlooks, MONDAY_NOON + 28 * DAY_MS).entries;

  test('leaves out what lasts, and counts each return of the leak', () => {
    // Due on day 2, and then a day before each cycle of 10 days is up: on days 11 and 20.
    expect(planOf([leak(29, 1), leak(5, 5)])).toMatchObject([
      { firstDueAtMs: MONDAY_NOON + 2 * DAY_MS, restarts: 3, shortfall: null },
    ]);
  });

  test.each([
    ['windows', leak(2, 2), { RESTART_WINDOWS: 'mon 09:00-17:00' }],
    ['caps', leak(0.1, 0.4), { RESTART_DAILY_CAP: '1' }],
    ['frees-little', leak(1, 1, { bytesPerDay: MIB, heldBytes: MIB }), {}],
    ['gated', leak(5, 5, { isGated: true }), {}],
    ['no-restart', leak(5, 5, { component: null }), {}],
  ])('says when it cannot keep up: %s', (shortfall, outlook, env) => {
    expect(planOf([outlook], env)).toMatchObject([{ shortfall }]);
  });

  test('for a standing approval also counts what falls due in its last days', () => {
    const plan = planUntil(ledgerWith(), [leak(2.6, 5)], MONDAY_NOON + 2 * DAY_MS, {
      isStanding: true,
    });
    expect(totalsOf(plan)).toEqual({
      nodes: 0,
      restarts: 1,
      firstDueAtMs: MONDAY_NOON,
      shortfalls: [],
    });
  });

  test('knows that a short window fits only so many restarts', () => {
    const fleet = Array.from({ length: 500 }, (_, i) => leak(1.5, 40, { node: `node-${i}` }));
    const late = (env: object) =>
      planOf(fleet, { RESTART_WINDOWS: 'mon-sun 12:00-13:00', ...env }).filter(
        ({ shortfall }) => shortfall,
      ).length;
    expect(late({})).toBe(500 - 2 * Math.ceil(3600 / 35));
    expect(late({ RESTART_CONCURRENCY: '5', ROLLOUT_CONCURRENCY: '5' })).toBe(0);
  });
});

test('among many nodes that wait for a person, one that turns urgent is told of within the hour', () => {
  const [approval, state] = [{ state: { kind: 'active' }, asked: null }, { notices: [] }];
  const problem = { code: 'hazard', cause: '', next: '' };
  const stuck = Array.from({ length: 60 }, (_, at) => ({
    node: `node-${at}`,
    problem,
    isUrgent: false,
  }));
  const noticesAfter = (hours: number, nodes: typeof stuck) => {
    askForPerson({ state, nowMs: hours * HOUR_MS }, approval, nodes);
    return state.notices.length;
  };
  expect([noticesAfter(0, stuck), noticesAfter(2, stuck)]).toEqual([1, 1]);
  const worse = stuck.with(0, { ...stuck[0], isUrgent: true });
  expect([noticesAfter(3, worse), noticesAfter(5, worse)]).toEqual([2, 2]);
  expect(noticesAfter(6, [{ node: 'new', problem, isUrgent: true }, ...worse])).toBe(3);
});

test('the estimate for a rollout keeps within RESTART_CONCURRENCY, and steps over closed windows', () => {
  const env = { ROLLOUT_CONCURRENCY: '10%', RESTART_CONCURRENCY: '10', RESTART_SETTLE: '45s' };
  expect(paceOf(ledgerWith(env), 1191)).toEqual({
    width: 10,
    workMs: 2 * HOUR_MS,
    endsAtMs: null,
  });
  const { endsAtMs } = paceOf(ledgerWith({ ...env, RESTART_WINDOWS: 'mon-fri 11:00-13:00' }), 1191);
  expect(endsAtMs).toBe(MONDAY_NOON + DAY_MS);
});

describe('a deadline in Berlin', () => {
  const read = (typed: string) => {
    const [, kind, text] = /^(\w+) (.*)/.exec(typed)!;
    return new Date(
      readDeadline({ kind: kind as 'for', text: text! }, 'Europe/Berlin', MONDAY_NOON),
    )
      .toISOString()
      .slice(0, 16);
  };

  test.each([
    ['until 2027-01-31', '2027-01-31T22:59'],
    ['until 31 January', '2027-01-31T22:59'],
    ['until Jan 31st?', '2027-01-31T22:59'],
    ['until friday', '2027-01-08T22:59'],
    ['until tomorrow 9am', '2027-01-05T08:00'],
    ['until 1 April', '2027-04-01T21:59'],
    ['until 2027-01-31T12:00Z', '2027-01-31T12:00'],
    ['for 2 weeks', '2027-01-18T12:00'],
  ])('%s', (typed, moment) => expect(read(typed)).toBe(moment));

  test.each([
    ['until 02/03', /either number/],
    ['until 2027-02-30', /not a date/],
    ['until the upgrade', /not a date/],
    ['until March', /not a date/],
    ['until 2026-12-01', /not in the future/],
    ['until 2028-01-01', /no forecast reaches/],
    ['for 30', /not a duration/],
  ])('%s is refused', (typed, why) => expect(() => read(typed)).toThrow(why));
});

test('in a small simulated month, one standing approval prevents every eviction and notifies nobody', async () => {
  const month = await simulateMonth({ nodes: 40, cycleDays: [5, 40] });
  expect(month).toMatchObject({ evictions: 0, notifications: 0 });
  expect(month.restarts).toBeGreaterThanOrEqual(month.fewest);
  expect(month.restarts).toBeLessThan(1.5 * month.fewest);
});
