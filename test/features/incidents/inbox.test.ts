import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  KEPT_MS,
  MAX_KEPT_ALERTS,
  STALE_MS,
  receive,
  unposted,
  withPlaces,
  withPosted,
  withoutStale,
} from '../../../src/features/incidents/rules/webhook-inbox.ts';
import { withAnswers } from '../../../src/features/incidents/rules/webhook-answers.ts';
import {
  incidentOf,
  incidentToJoin,
  STORM,
  withAnswer,
  withIncident,
} from '../../../src/features/incidents/rules/incident.ts';
import { ProblemError } from '../../../src/core/node/problem.ts';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../../src/core/node/units.ts';
import { readDelivery } from '../../../src/features/incidents/rules/webhook-alert.ts';

const SEEDED = { seed: 16, numRuns: 200 };
const START_MS = Date.parse('2026-03-01T00:00:00Z');
const read = (body) => readDelivery(body, { node: [], cluster: [] }, null);

describe('the parser', () => {
  const keys = fc.constantFrom('alertname', 'node', 'pod', 'instance', 'cluster', 'constructor');
  const texts = fc.dictionary(
    fc.oneof(keys, fc.constant('summary'), fc.string()),
    fc.oneof(fc.string({ unit: 'binary' }), fc.string({ minLength: 300, maxLength: 400 })),
  );
  const alert = fc.record({ labels: texts, annotations: texts, startsAt: fc.string() });

  test('reads or refuses any JSON, and never crashes', () => {
    const bodies = fc.oneof(
      fc.jsonValue(),
      fc.record({ alerts: fc.array(fc.oneof(fc.jsonValue(), alert)) }),
    );
    fc.assert(
      fc.property(bodies, (body: any) => {
        try {
          const { alerts, skipped } = read(body);
          return alerts.length + skipped === body.alerts.length;
        } catch (error) {
          return error instanceof ProblemError;
        }
      }),
      SEEDED,
    );
  });

  test('keeps a bounded line of any labels and annotations', () => {
    fc.assert(
      fc.property(alert, (one) => {
        const [{ name, summary, clues }] = read({ alerts: [one] }).alerts;
        expect(`${name}${summary}`).toMatch(/^\P{Cc}{0,284}$/u);
        expect(clues.length <= 4 && clues.every((clue) => clue.name.length <= 253)).toBe(true);
      }),
      SEEDED,
    );
  });

  test('gives one id whatever the order of the labels or the replica, and another to other labels', () => {
    fc.assert(
      fc.property(texts, (labels) => {
        const reversed = Object.fromEntries(Object.entries(labels).reverse());
        const variants = [labels, { ...reversed, prometheus_replica: 'b' }, { ...labels, é: 'x' }];
        const [a, b, c] = read({ alerts: variants.map((each) => ({ labels: each })) }).alerts;
        expect([a.id === b.id, a.id === c.id]).toEqual([true, false]);
      }),
      SEEDED,
    );
  });

  test("goes by each alert's own status, in Grafana's payload too", () => {
    const grafana = { version: '1', orgId: 1, state: 'alerting', status: 'firing' };
    const one = { labels: { node: 'a' }, values: { B: 1 }, endsAt: '0001-01-01T00:00:00Z' };
    const ended = { ...one, status: 'resolved', endsAt: '2026-03-01T00:00:00.123456789Z' };
    expect(read({ ...grafana, alerts: [one, ended] }).alerts).toMatchObject([
      { isResolved: false, endsAtMs: null },
      { isResolved: true, endsAtMs: START_MS + 123 },
    ]);
  });
});

/** Plays deliveries against the rules, with a Slack that takes every post at once, or none. */
function world() {
  let [inbox, nowMs] = [[], START_MS];
  let incidents = [];
  const said: { kind: string; alerts: number; isReply: boolean }[] = [];
  function pass(ms, { refuses = false } = {}) {
    nowMs += ms;
    const placeOf = ({ clues }) => ({ cluster: 'c', node: clues[0]?.name, isCertain: true });
    const places = new Map(inbox.map((each) => [each.id, placeOf(each)]));
    inbox = withAnswers(withPlaces(inbox, places), nowMs);
    for (const {
      answer: { key, kind },
      alerts,
    } of refuses ? [] : unposted(inbox)) {
      const node = kind === 'node' ? alerts[0].place!.node : null;
      const incident = node
        ? incidentToJoin(incidents, { node, components: [], problems: [] }, nowMs)
        : incidentOf(kind === 'storm' ? [] : incidents, STORM, nowMs);
      const thread = (kind === 'resolved' ? alerts[0].answer! : incident).thread ?? key;
      said.push({ kind, alerts: alerts.length, isReply: thread !== key });
      inbox = withPosted(inbox, key, thread);
      if (kind === 'resolved') continue;
      const join = { cause: incident.cause, node, notified: null };
      incidents = withIncident(incidents, withAnswer(incident, join, { thread, atMs: nowMs }));
    }
  }
  function deliver(alerts) {
    const receipt = receive(inbox, read({ alerts }).alerts, nowMs);
    inbox = receipt?.inbox ?? inbox;
    return receipt;
  }
  const prune = () => (inbox = withoutStale(inbox, nowMs));
  return { said, pass, deliver, prune, inbox: () => inbox };
}

const at = (ms) => new Date(START_MS + ms).toISOString();
const firing = (node, startMs = 0, alertname = 'A') => ({
  labels: { alertname, node },
  startsAt: at(startMs),
});
const resolved = (node, endMs = MINUTE_MS) => ({
  ...firing(node),
  status: 'resolved',
  endsAt: at(endMs),
});
const many = (count, from = 0) => Array.from({ length: count }, (_, n) => `n${from + n}`);

test('however copies are repeated, regrouped or late, an alert is told once and ends once', () => {
  const copy = fc.record({
    node: fc.constantFrom('a', 'b', 'c'),
    isEnd: fc.boolean(),
    skewMs: fc.nat(30_000),
  });
  const steps = fc.array(fc.tuple(fc.array(copy), fc.nat(HOUR_MS)), { minLength: 1 });
  fc.assert(
    fc.property(steps, (deliveries) => {
      const { said, pass, deliver } = world();
      for (const [copies, gapMs] of deliveries) {
        deliver(
          copies.map(({ node, isEnd, skewMs }) => (isEnd ? resolved(node) : firing(node, skewMs))),
        );
        pass(gapMs);
      }
      pass(HOUR_MS);
      pass(HOUR_MS);
      const all = deliveries.flatMap(([copies]) => copies);
      const told = ['a', 'b', 'c'].filter(
        (name) => all.find(({ node }) => node === name)?.isEnd === false,
      );
      const ended = told.filter((name) => all.some(({ node, isEnd }) => node === name && isEnd));
      const count = (kind) => said.filter((post) => post.kind === kind).length;
      expect([count('node'), count('resolved')]).toEqual([told.length, ended.length]);
    }),
    SEEDED,
  );
});

test("an alert that fires again, or another on its node, joins the node's thread", () => {
  const { said, pass, deliver } = world();
  for (const alert of [
    firing('a'),
    resolved('a'),
    firing('a', 2 * MINUTE_MS),
    firing('a', 0, 'B'),
  ]) {
    deliver([alert]);
    pass(MINUTE_MS);
  }
  expect(said.map(({ kind, isReply }) => [kind, isReply])).toEqual([
    ['node', false],
    ['resolved', true],
    ['node', true],
    ['node', true],
  ]);
});

test('a storm that comes node by node, and ends so, is one message with a few replies', () => {
  const { said, pass, deliver } = world();
  for (const make of [firing, resolved]) {
    for (const node of many(500)) {
      deliver([make(node)]);
      pass(100);
    }
    pass(MINUTE_MS);
  }
  expect(said.map(({ kind, isReply }) => [kind, isReply])).toEqual([
    ['storm', false],
    ['more', true],
    ['resolved', true],
    ['resolved', true],
  ]);
  expect(said.reduce((sum, { alerts }) => sum + alerts, 0)).toBe(1000);
});

test('it keeps a bounded number, refuses sooner than lose one untold, and forgets in time', () => {
  const { pass, deliver, inbox } = world();
  const thousand = (from) => many(1000, from).map((node) => firing(node));
  deliver(thousand(0));
  deliver(thousand(1000));
  expect(deliver(thousand(2000))).toBeNull();
  pass(2 * SECOND_MS);
  expect(deliver(thousand(2000))!.added).toBe(1000);
  expect(inbox()).toHaveLength(MAX_KEPT_ALERTS);
  pass(KEPT_MS);
  expect(deliver([])!.inbox).toEqual([]);
});

test('what Slack refused is dropped once it has resolved or is stale, and may come again', () => {
  const { said, pass, deliver, prune } = world();
  deliver([firing('a'), firing('b'), firing('c')]);
  pass(MINUTE_MS);
  deliver([resolved('c'), firing('d'), firing('e')]);
  pass(STALE_MS, { refuses: true });
  pass(STALE_MS, { refuses: true });
  expect(unposted(prune())).toEqual([]);
  expect(deliver([firing('a'), firing('d')])!.added).toBe(1);

  pass(MINUTE_MS, { refuses: true });
  deliver([firing('d', 0, 'B')]);
  pass(MINUTE_MS, { refuses: true });
  deliver([resolved('d')]);
  prune();
  expect(deliver([firing('d')])!.added).toBe(0);
  pass(MINUTE_MS);
  expect(said.slice(3)).toEqual([{ kind: 'node', alerts: 1, isReply: false }]);
});
