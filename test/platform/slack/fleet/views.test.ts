import fc from 'fast-check';
import { expect, it } from 'vitest';
import { DAY_MS } from '../../../../src/core/node/units.ts';
import { checkMessage } from '../../../../src/demo/slack/limits.ts';
import { partsOf, textOf } from '../../../../src/demo/slack/message.ts';
import type { SentDigest } from '../../../../src/features/digests/records/tables.ts';
import { buildDigest, hasNews } from '../../../../src/features/digests/rules/digest.ts';
import { digestView } from '../../../../src/features/digests/views/digest.ts';
import { alertView } from '../../../../src/features/incidents/views/alert.ts';
import { quoted } from '../../../../src/migration/nodes.ts';
import {
  actions,
  button,
  footnote,
  paragraph,
} from '../../../../src/platform/slack/views/blocks.ts';
import {
  CONTEXT_LEAK,
  healthy,
  leaking,
  times,
  TOO_EARLY,
  VERIFIED,
  viewOf,
} from '../../../features/sweep/samples.ts';

function digestOf(views, before: SentDigest | null = null, restarts = []) {
  const built = buildDigest({ views, selector: null, restarts, before, nowMs: 0 });
  const view = digestView(built.digest, []);
  return { ...built, view, text: textOf(view) };
}

const offer = (index) => [
  paragraph(['x'.repeat(700)])!,
  actions([button('Restart', 'restart.approve', `${index}`)])!,
  footnote('x'.repeat(300))!,
];

it('says a healthy fleet in one line', () => {
  expect(digestOf([viewOf(times(120, healthy))]).text).toBe(
    '✅ All 120 kubelets in prod are healthy.',
  );
});

it('groups by cause, worst first, with what is at stake', () => {
  const other = {
    ...CONTEXT_LEAK,
    id: 'unclassified',
    site: 'k8s.io/x.Grow',
    symptom: { kind: 'growth', signal: 'heap', site: 'k8s.io/x.Grow' },
    upgradeTo: null,
  };
  const { text } = digestOf([
    viewOf([
      leaking('mild', { leak: other, severity: 'low' }),
      ...times(40, leaking),
      leaking('soonest', { evictionAtMs: 2 * DAY_MS }),
      healthy('dead', {
        verdict: 'unknown',
        summary: {
          kind: 'unmeasured',
          problem: {
            cause: 'The kubelet refused the connection (dial tcp).',
            brief: 'The kubelet refused the connection.',
          },
        },
      }),
    ]),
  ]);
  expect(text).toMatch(
    /41 nodes on v1.36.1 have the same leak: upgrade to v1.36.3.*4.0 GiB wasted.*in about 2 days, on soonest.*mild on v1.36.1 has a leak.*x.Grow/s,
  );
  expect(text).toContain('Could not be measured: dead\nWhy: The kubelet refused the connection.');
});

it('tells what changed, and has no news when nothing did', () => {
  const first = digestOf([viewOf([leaking('a'), leaking('b'), healthy('c')])]);
  const views = [viewOf([healthy('a'), leaking('b', { severity: 'critical' }), leaking('c')])];
  const second = digestOf(views, first.sent, [
    { cluster: 'prod', node: 'a', outcome: 'restarted' },
  ]);
  expect(second.text).toContain(
    'Since the last digest: c started leaking; b got worse; a restarted, so the leak may return.\nRestarts: 1 restarted (a).',
  );
  const third = digestOf(views, second.sent);
  expect([first, second, third].map(({ digest }) => hasNews(digest))).toEqual([true, true, false]);
  expect(hasNews(digestOf([viewOf([healthy('a')])]).digest)).toBe(false);
});

it('takes a cluster that is out of reach for neither healthy nor cured', () => {
  const { sent } = digestOf([viewOf([leaking('a')])]);
  const problem = { code: 'down', cause: 'No route.', next: '' };
  const { text, digest } = digestOf([viewOf([], { problem })], sent);
  expect(text).toBe('Kubelets in prod: 1 cluster could not be read\n⚠️ prod: No route.');
  expect(hasNews(digest)).toBe(true);
});

it('counts the nodes of an upgrade by version, until there is nothing new to say', () => {
  const recentLeaks = [{ ...CONTEXT_LEAK, versions: ['v1.36.1'], seenAtMs: 0 }];
  const upgraded = (fix) => (node) => healthy(node, { version: 'v1.36.3', fix });
  const done = times(3, upgraded(VERIFIED), 'done');
  const during = [...done, ...times(2, upgraded(TOO_EARLY), 'new'), ...times(4, leaking)];
  expect(digestOf([viewOf(during, { recentLeaks })]).text).toContain(
    'v1.36.1 4 leaking\nv1.36.3 3 verified fixed, 2 too early to tell',
  );
  const after = digestOf([viewOf(done, { recentLeaks })]);
  expect(after.text).toContain('3 verified fixed');
  expect(digestOf([viewOf(done, { recentLeaks })], after.sent).text).not.toContain('\n');
});

it.each([
  ['one cause', () => CONTEXT_LEAK],
  ['a cause each', (node) => ({ ...CONTEXT_LEAK, id: 'unclassified', site: node })],
])("keeps 5,000 nodes with %s within Slack's limits", (_, leakOf) => {
  const nodes = times(5000, (node) => leaking(node, { leak: leakOf(node) }), 'n'.repeat(248));
  const { digest } = digestOf([viewOf(nodes)], digestOf([]).sent);
  const view = digestView(digest, [0, 1, 2].map(offer));
  expect(checkMessage(view)).toEqual([]);
  expect(textOf(view)).toMatch(/5,000 leaking.*\[Restart\]/s);
});

const hostile = (maxLength) =>
  fc.oneof(
    fc.string({ unit: 'grapheme', minLength: 1, maxLength: 20 }),
    fc
      .tuple(fc.constantFrom('<!channel>', '@here', '`a`', '*', '😀', '&'), fc.nat(9))
      .map(([unit, digit]) => `${digit}`.padEnd(maxLength, unit)),
  );
const symbol = hostile(2000);
const anySymptom = fc.oneof(
  symbol.map((text) => quoted(text)),
  symbol.map((title) => ({ kind: 'known-bug', bug: { title } })),
  symbol.map((site) => ({ kind: 'growth', signal: 'heap', site })),
);
const anyLeak = fc.record({
  id: fc.constantFrom('unclassified', CONTEXT_LEAK.id),
  symptom: anySymptom,
  site: fc.option(symbol),
  bytes: fc.option(fc.maxSafeNat()),
  url: fc.option(fc.nat(2000).map((length) => 'https://example.org/'.padEnd(length, 'a'))),
  upgradeTo: fc.option(hostile(253)),
  restartHelps: fc.option(fc.boolean()),
  cure: fc.option(symbol),
});
const anyStanding = fc
  .record({
    node: hostile(253),
    version: fc.option(hostile(253)),
    verdict: fc.constantFrom('leak', 'leak', 'suspect', 'unknown', 'healthy'),
    severity: fc.constantFrom('low', 'high', 'critical'),
    summary: anySymptom,
    leak: anyLeak,
    fix: fc.constantFrom(null, VERIFIED, TOO_EARLY),
    evictionAtMs: fc.option(fc.nat()),
  })
  .map((node) => healthy('', { ...node, leak: node.verdict === 'leak' ? node.leak : null }));
const anyView = fc.record({
  cluster: hostile(100),
  measuredAtMs: fc.option(fc.nat()),
  problem: fc.option(fc.record({ cause: symbol }), { freq: 2 }),
  briefs: fc.array(anyStanding, { maxLength: 25, size: 'max' }),
  recentLeaks: anySymptom.map((symptom) => [{ id: CONTEXT_LEAK.id, symptom, versions: [] }]),
});
const anyRestart = fc.record({ node: hostile(253), outcome: hostile(50) });

it("stays text and within Slack's limits, whatever the cluster says", () => {
  const views = fc.array(anyView, { maxLength: 6 });
  const input = fc.record({ views, selector: fc.option(symbol), restarts: fc.array(anyRestart) });
  fc.assert(
    fc.property(input, views, (now, earlier) => {
      const { digest } = buildDigest({ ...now, before: digestOf(earlier).sent, nowMs: 0 });
      const alerts = digest.groups.slice(0, 1).flatMap((group) => {
        const about = { cluster: group.cluster, leak: group.nodes[0].leak, group };
        const counts = { restarted: 1, stillLeaking: 1, nodes: 1 };
        return ['raised', 'uncovered', 'mitigated', 'cleared'].map((reason) => ({
          reason,
          ...about,
          ...counts,
        }));
      });
      for (const view of [
        digestView(digest, [0, 1, 2].map(offer)),
        ...alerts.map((alert) => alertView(alert, offer(0))),
      ]) {
        expect(checkMessage(view)).toEqual([]);
        expect(view.text).not.toMatch(/<|@here/);
        expect(partsOf(view.blocks).map(({ type }) => type)).not.toContain('mrkdwn');
      }
    }),
    { seed: 5, numRuns: 60 },
  );
});
