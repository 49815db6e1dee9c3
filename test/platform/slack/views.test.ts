import fc from 'fast-check';
import { expect, test } from 'vitest';
import { COMMANDS } from '../../../src/app.ts';
import { SHORTFALLS, totalsOf } from '../../../src/core/node/outlook.ts';
import { checkMessage, checkOptions } from '../../../src/demo/slack/limits.ts';
import { helpView } from '../../../src/features/check/views/help.ts';
import { historyView } from '../../../src/features/check/views/history.ts';
import type { FoundNode } from '../../../src/features/nodes/locate/node-lists.ts';
import { choiceView, pickerOptions } from '../../../src/features/nodes/views/choices.ts';
import { detailsView } from '../../../src/features/nodes/views/details.ts';
import { rollCallView } from '../../../src/features/nodes/views/roll-call.ts';
import { departedView, summaryView } from '../../../src/features/nodes/views/summary.ts';
import { emptyTally, exclusionsOf } from '../../../src/features/restarts/rules/approval.ts';
import { addToTally } from '../../../src/features/restarts/rules/endings.ts';
import type { RestartReport } from '../../../src/features/restarts/rules/report.ts';
import type { Outcome } from '../../../src/features/restarts/rules/restart.ts';
import { haltView, standingNoticeView } from '../../../src/features/restarts/views/notices.ts';
import { offerPart } from '../../../src/features/restarts/views/offer.ts';
import { planView } from '../../../src/features/restarts/views/plan.ts';
import { restartView } from '../../../src/features/restarts/views/restart.ts';
import { rolloutView } from '../../../src/features/restarts/views/rollout.ts';
import { standingListView, standingView } from '../../../src/features/restarts/views/standing.ts';
import { quoted } from '../../../src/migration/nodes.ts';
import { flatBlocks } from '../../../src/platform/slack/live-blocks.ts';
import { notice, type View } from '../../../src/platform/slack/views/blocks.ts';
import type { AuditEntry } from '../../../src/platform/store/audit-entry.ts';
import { healthy } from '../../features/sweep/samples.ts';

const NOW_MS = Date.UTC(2026, 5, 17);
const piece = fc.constantFrom(
  '<!channel>',
  '@here',
  '<@U0VICTIM>',
  '*',
  '_',
  '`',
  '&',
  '</text>',
  '😀',
  '\n',
  'a-b.c',
  '"',
);
const textOfLength = (length: number) =>
  fc.oneof(
    fc
      .array(piece, { minLength: 1, maxLength: 4 })
      .map((pieces) => pieces.join('').repeat(length).slice(0, length).toWellFormed()),
    fc.constantFrom('x'.repeat(length), 'x'),
  );
const name = textOfLength(253);
const long = textOfLength(2000);
const many = <T>(item: fc.Arbitrary<T>, most: number) =>
  fc
    .tuple(item, fc.constantFrom(0, 1, most))
    .map(([one, count]) => Array.from({ length: count }, () => one));
const maybe = <T>(item: fc.Arbitrary<T>) => fc.option(item, { freq: 5 });
const bytes = fc.integer({ min: 0, max: 2 ** 40 });
const url = fc.constantFrom(
  null,
  `https://example.org/${'x'.repeat(600)}`,
  `https://example.org/${'x'.repeat(4000)}`,
);
const symptom = fc.oneof(
  long.map((text) => quoted(text)),
  fc.record({ kind: fc.constant('known-bug'), bug: fc.record({ id: name, title: long, url }) }),
);

const ownFacts = {
  component: fc.constant({ id: 'kubelet', noun: 'kubelet' }),
  cluster: textOfLength(100),
  node: name,
  observedAt: fc.constant(new Date(NOW_MS).toISOString()),
  version: maybe(long),
  rssBytes: maybe(bytes),
  verdict: fc.constantFrom('leak', 'leak', 'suspect', 'healthy', 'unknown'),
  severity: fc.constantFrom('none', 'low', 'high', 'critical'),
  summary: symptom,
  leak: maybe(fc.record({ symptom, url })),
  pods: maybe(fc.nat(500)),
  peerRssBytes: maybe(bytes),
  memory: fc.record({
    capacityBytes: maybe(bytes),
    availableBytes: maybe(bytes),
    pressure: maybe(fc.boolean()),
    topUsers: many(fc.record({ name: textOfLength(317), bytes }), 5),
  }),
  growth: maybe(fc.record({ of: fc.constantFrom('rss', 'leak'), bytesPerDay: bytes })),
  forecast: maybe(fc.record({ earliestSeconds: fc.nat(), latestSeconds: fc.nat() })),
  evidence: many(
    symptom.map((symptom) => ({ kind: 'last-leak', symptom, ageMs: 0 })),
    12,
  ),
  advice: many(
    long.map((text) => ({ kind: 'caveat', text })),
    12,
  ),
  missing: many(
    fc.record({
      kind: fc.constant('gap'),
      parts: fc.constant(['heap']),
      problem: fc.record({ code: name, cause: long, next: long }),
    }),
    12,
  ),
  previousLeak: fc.constant(null),
  account: fc.constant(null),
};
const nodeProblem = fc.record({
  code: fc.constantFrom(
    'not-ready',
    'runtime-down',
    'memory-pressure',
    'pods-evicted',
    'oom-killed',
  ),
  severity: fc.constantFrom('low', 'high', 'critical'),
  runtime: maybe(fc.constant('containerd')),
  reason: maybe(textOfLength(200)),
  forMs: maybe(fc.nat()),
  holder: maybe(fc.record({ part: fc.constant('pod'), name: textOfLength(317), bytes })),
  cause: fc.constant('own-limit'),
  pod: textOfLength(317),
  pods: many(textOfLength(317), 3),
  count: fc.nat(500),
  limitBytes: bytes,
  restarts: fc.nat(),
});
const other = fc.record({
  ...ownFacts,
  component: fc.record({
    id: fc.constant('pod'),
    noun: fc.constant('system pod'),
    name: textOfLength(317),
  }),
});
const diagnosis = fc
  .record({
    ...ownFacts,
    problems: many(nodeProblem, 7),
    others: many(other, 14),
    account: maybe(
      fc.record({
        observedAt: fc.constant('2026-06-16T00:00:00Z'),
        usedBytes: bytes,
        changeSeconds: maybe(fc.nat()),
        parts: fc
          .record({ part: fc.constant('rest'), bytes, changeBytes: maybe(bytes) })
          .map((part) => [part]),
        rest: maybe(fc.record({ anonymousBytes: bytes, cacheBytes: bytes })),
      }),
    ),
  })
  .map((facts) => healthy(facts.node, facts as never));

const user = fc.constant('U0123456789');
const wait = maybe(
  fc.oneof(
    fc.record({ kind: fc.constant('paused' as const), by: user }),
    fc.constant({ kind: 'window' as const, opensAtMs: NOW_MS }),
    fc.record({ kind: fc.constant('slot' as const), behind: name }),
  ),
);
const problem = fc.record({ code: fc.constant('code'), cause: long, next: long });
const pods = many(textOfLength(317), 250);
const outcome = fc.oneof(
  fc.record({
    kind: fc.constant('restarted'),
    rssBeforeBytes: bytes,
    rssAfterBytes: bytes,
    backInMs: fc.nat(),
    pods: fc.constant(500),
    unreadyPods: pods,
    departedPods: pods,
  }),
  fc.record({
    kind: fc.constantFrom('declined', 'cancelled', 'expired', 'superseded', 'node-gone'),
    by: user,
  }),
  fc.record({ kind: fc.constantFrom('never-ran', 'failed', 'refused'), reason: long, problem }),
) as fc.Arbitrary<Outcome>;
const approvable = {
  id: fc.constant('0123456789abcdef'),
  cluster: name,
  requestedBy: maybe(user),
  consents: many(fc.record({ by: user, atMs: fc.constant(NOW_MS) }), 2),
  wait,
};

/** A pre-flight knows this few kinds. */
const warnings = many(
  fc.record({
    text: fc.constantFrom(...'abcdefgh'.split('').map((letter) => letter.repeat(300))),
    names: many(long, 5),
  }),
  8,
);

const shownDiagnosis = fc.record({
  lead: many(long, 4),
  text: long,
  evidence: many(long, 2),
  bug: maybe(fc.record({ sentence: long, reference: name, url })),
  version: long,
  upgradeTo: maybe(long),
  leak: maybe(fc.record({ title: long, cure: maybe(long), cause: name })),
});

const progress = fc.record({
  kind: fc.constantFrom(
    'pending',
    'pending',
    'pending',
    'waiting',
    'restarting',
    'verifying',
    'done',
    'done',
  ),
  wait,
  stuck: maybe(fc.record({ reason: long, deadlineMs: fc.constant(NOW_MS) })),
  retry: maybe(long),
  outcome,
  atMs: fc.constant(NOW_MS),
});

const restart = fc.record({
  ...approvable,
  scope: fc.constant('node'),
  node: name,
  processStartMs: fc.constant(0),
  diagnosis: maybe(shownDiagnosis),
  emergency: maybe(fc.record({ by: user, reason: textOfLength(300) })),
  doomed: many(fc.record({ name: textOfLength(317), reason: long }), 250),
  warnings,
  progress,
}) as unknown as fc.Arbitrary<RestartReport>;

const state = fc.record({
  kind: fc.constantFrom(
    'pending',
    'pending',
    'active',
    'stopping',
    'suspended',
    'declined',
    'ended',
  ),
  reason: maybe(long),
  by: maybe(user),
});
const tally = fc.tuple(fc.nat(5000), many(fc.tuple(name, outcome), 60)).map(([nodes, outcomes]) => {
  const counted = { scope: 'list', tally: emptyTally(nodes + outcomes.length) };
  for (const [node, each] of outcomes) addToTally({ nowMs: NOW_MS }, counted, node, each);
  return counted.tally;
});
const leftOut = many(fc.record({ node: name, problem }), 50).map(exclusionsOf);

const names = many(name, 30);
const moment = fc.constant(NOW_MS);
const pace = fc.record({ width: fc.nat(50), workMs: fc.nat(), endsAtMs: maybe(moment) });
const plan = fc.record({
  untilMs: moment,
  entries: many(
    fc.record({
      node: name,
      cause: name,
      evictionAtMs: moment,
      firstDueAtMs: maybe(moment),
      restarts: fc.nat(99),
      shortfall: maybe(fc.constantFrom(...SHORTFALLS)),
    }),
    30,
  ),
});
const rollout = fc.record({
  ...approvable,
  scope: fc.constant('list'),
  state,
  tally,
  order: many(name, 50),
  leftOut,
  diagnoses: many(shownDiagnosis, 2),
  waiting: many(fc.record({ node: name, warnings }), 50),
  underWay: many(fc.record({ node: name, progress }), 3),
  pace,
});
const standing = fc.record({
  ...approvable,
  scope: fc.constant('cause'),
  state,
  tally,
  cause: name,
  title: long,
  selector: maybe(long),
  untilMs: moment,
  leftOut,
  unforeseen: fc.nat(5000),
  plan: plan.map((all) => ({ ...totalsOf(all), ...all, length: all.entries.length })),
});

const history = fc
  .tuple(fc.constantFrom(0, 3, 101), fc.constantFrom(1, 3_600_000), maybe(bytes))
  .map(([count, stepMs, liveHeapBytes]) =>
    Array.from(
      { length: count },
      (_, i) => ({ atMs: NOW_MS + i * stepMs, rssBytes: 1e9, liveHeapBytes }) as never,
    ),
  );
const offer = fc.oneof(
  { weight: 4, arbitrary: fc.record({ kind: fc.constant('open' as const), report: restart }) },
  { weight: 1, arbitrary: fc.record({ kind: fc.constant('refused' as const), problem }) },
);
const targets = many(
  fc.record({ cluster: fc.record({ name }), node: fc.record({ name }) }),
  5000,
) as unknown as fc.Arbitrary<FoundNode[]>;
const heap = long.map((symbol) => ({
  sampleTypes: ['inuse_objects', 'inuse_space'].map((type) => ({ name: type, unit: 'count' })),
  samples: Array.from({ length: 30 }, (_, i) => ({ stack: [`${i}${symbol}`], values: [1e9, 1e9] })),
  defaultSampleIndex: 1,
  period: 1,
  takenAtMs: null,
}));
const entry = fc.record({
  at: fc.constant('2026-06-17T00:00:00Z'),
  cluster: name,
  node: maybe(name),
  event: fc.constant('denied'),
  by: maybe(user),
  text: long,
});

const VIEWS: Record<string, fc.Arbitrary<View>> = {
  summary: fc.tuple(diagnosis, history, offer).map(([d, h, o]) => summaryView(d, h, offerPart(o))),
  departed: diagnosis.map((d) => departedView({ report: d, episodes: [], leftAtMs: NOW_MS })),
  details: fc.tuple(diagnosis, maybe(heap)).map(([d, h]) => detailsView(d, h)),
  'roll call': many(fc.oneof(diagnosis, long), 20).map(rollCallView),
  choice: fc
    .tuple(long, targets)
    .map(([typed, all]) => choiceView(typed, { kind: 'ambiguous', targets: all }, 'check.again')),
  help: fc.constant(helpView(COMMANDS)),
  notice: fc.tuple(long, long).map((lines) => notice(...lines)),
  restart: restart.map(restartView),
  halt: fc
    .tuple(name, restart, long)
    .map(([cluster, of, reason]) => haltView(cluster, { ...of, kind: 'failed', reason })),
  rollout: rollout.map(rolloutView),
  plan: fc
    .record({
      cluster: name,
      selector: maybe(long),
      plan,
      nodes: fc.nat(5000),
      doubts: fc.record({ unforeseen: names, suspect: names, unmeasured: names, troubled: names }),
      problem: maybe(problem),
      covered: maybe(names),
    })
    .map(planView),
  standing: fc.tuple(standing, plan).map((args) => standingView(...args)),
  'standing list': many(standing, 40).map((all) => standingListView(all, 'Usage')),
  'standing notice': fc
    .tuple(
      standing,
      fc.record({
        kind: fc.constantFrom('expiring', 'stopped', 'stuck'),
        reason: long,
        nodes: fc.array(fc.record({ node: name, problem }), { minLength: 1, maxLength: 5 }),
        count: fc.nat(5000),
      }),
    )
    .map((args) => standingNoticeView(...args)),
  history: fc
    .tuple(many(entry, 100), fc.boolean())
    .map(([entries, flag]) => historyView(entries as unknown as AuditEntry[], flag)),
};

test.each(Object.entries(VIEWS))("%s stays within Slack's limits, and pings nobody", (_, view) => {
  fc.assert(
    fc.property(view, ({ text, blocks }) => {
      expect(checkMessage({ text, blocks: flatBlocks({ text, blocks }) })).toEqual([]);
      expect(text.replaceAll('<@U0123456789>', '')).toMatch(/^[^<>]+$/);
      expect(text).not.toContain('@here');
      // Only in mrkdwn does text turn into markup.
      expect(JSON.stringify(blocks)).not.toMatch(
        /"type":"(mrkdwn|markdown|broadcast)"|"user_id":"U0VICTIM"/,
      );
    }),
    { seed: 6, numRuns: 200, endOnFailure: true },
  );
});

test("the picker's options stay within Slack's limits", () => {
  const target = (i: number) =>
    ({ cluster: { name: `c${i % 2}` }, node: { name: String(i).padStart(253, 'x') } }) as FoundNode;
  const options = pickerOptions(Array.from({ length: 5000 }, (_, i) => target(i)));
  expect(checkOptions(options)).toEqual([]);
  expect(new Set(options.map(({ text }) => text.text)).size).toBe(100);
});
