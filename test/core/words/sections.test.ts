import { expect, test } from 'vitest';
import { BUILT_IN_CATALOGUE } from '../../../src/core/diagnosis/catalogue.ts';
import type { NodeProblem } from '../../../src/core/node/node-problem.ts';
import { briefOf, kubeletOf, type NodeReport } from '../../../src/core/node/report.ts';
import { DAY_MS } from '../../../src/core/node/units.ts';
import { urgencyOf } from '../../../src/core/node/worst-first.ts';
import { headline, headlineText, markOf } from '../../../src/core/words/headline.ts';
import { leadOf } from '../../../src/core/words/sections.ts';
import { countNodes, tally } from '../../../src/core/words/tally.ts';
import { textOf } from '../../../src/demo/slack/stand-in.ts';
import { fileVerdictView } from '../../../src/features/analyze/views/file-verdict.ts';
import { buildDigest } from '../../../src/features/digests/rules/digest.ts';
import { digestView } from '../../../src/features/digests/views/digest.ts';
import { detailsView } from '../../../src/features/nodes/views/details.ts';
import { reportForTerminal } from '../../../src/features/nodes/views/report-terminal.ts';
import { reportMarkdown } from '../../../src/features/nodes/views/report-markdown.ts';
import { rollCallView } from '../../../src/features/nodes/views/roll-call.ts';
import { summaryView } from '../../../src/features/nodes/views/summary.ts';
import { troubleLines } from '../../../src/features/nodes/views/trouble.ts';
import { listView } from '../../../src/features/lists/list-view.ts';
import { VERSIONS } from '../../../src/features/lists/versions.ts';
import {
  CONTEXT_LEAK,
  healthy,
  leaking,
  TOO_EARLY,
  VERIFIED,
  viewOf,
} from '../../features/sweep/samples.ts';

const component = { id: 'runtime', noun: 'runtime', name: 'containerd' } as const;
const nothingToDo = [{ kind: 'nothing-to-do' }] as const;
const leakingRuntime = kubeletOf(
  leaking('a', { component, advice: [{ kind: 'other-remedy', isCache: false }] }),
);
const freedRuntime = kubeletOf(
  healthy('a', {
    component,
    previousLeak: { id: 'x', leak: CONTEXT_LEAK, endedAtMs: 0, bytesPerDay: 1, dueAtMs: DAY_MS },
    advice: [
      {
        kind: 'previous-leak',
        symptom: CONTEXT_LEAK.symptom,
        upgradeTo: null,
        dueInMs: 3 * DAY_MS,
      },
    ],
  }),
);
const killed = {
  code: 'oom-killed',
  severity: 'low',
  cause: 'own-limit',
  pod: 'shop/web',
  count: 1,
  limitBytes: 1,
  restarts: 0,
} as NodeProblem;

function viewsOf(report: NodeReport): string[] {
  return [
    textOf(summaryView(report, [])),
    textOf(detailsView(report, null)),
    textOf(fileVerdictView({ report, unread: [] } as never)),
    reportForTerminal(report, (_, text) => text),
    reportMarkdown({ report: report }).split('\n').slice(2).join('\n'),
    leadOf(report).join('\n'),
  ];
}

test.each([
  ['containerd leaks', { others: [leakingRuntime] }, /containerd is leaking/, /shows who holds it/],
  [
    'containerd was freed',
    { others: [freedRuntime] },
    /containerd leaked earlier/,
    /next restart within 3 days/,
  ],
  ['a pod was killed', { problems: [killed] }, /OOM-killed/, /the node had room/],
])(
  'while %s, every view leads with that and not with the healthy kubelet',
  (_, change, first, more) => {
    const report = healthy('a', { ...change, advice: nothingToDo });
    expect(headlineText(report)).toMatch(first);
    for (const text of viewsOf(report)) {
      expect(text.split('\n')[0]).toContain(headlineText(report));
      expect(text).toMatch(more);
      expect(text).not.toMatch(/No sign of a leak|Nothing needs doing/);
    }
    expect(textOf(rollCallView([report]))).toContain(headline(report));
    expect(headline(briefOf(report))).toBe(headline(report));
  },
);

test('a list gives a node the mark and the count that its status does', () => {
  const nodes = [
    healthy('watch', { problems: [killed] }),
    leaking('trouble', { problems: [killed] }),
    healthy('unknown', { problems: [killed], verdict: 'unknown' }),
    healthy('trouble', { verdict: 'suspect', severity: 'critical' }),
  ];
  expect(nodes.map(({ status }) => status)).toEqual(nodes.map(({ node }) => node));
  expect(troubleLines(nodes, 4).map(([mark]) => mark)).toEqual(
    nodes.map((node) => `${markOf(node)} `),
  );
  expect(tally(countNodes(nodes))).toBe(
    '1 in trouble, 1 leaking, 1 with a lesser problem, 1 not measured',
  );
});

test('`all` and `versions` give one answer on whether a fix can be told', () => {
  const fixes = [VERIFIED, TOO_EARLY, { ...TOO_EARLY, waitSeconds: null }, null];
  const upgraded = fixes.map((fix, at) => healthy(`new-${at}`, { version: 'v1.36.3', fix }));
  const recentLeaks = [{ ...CONTEXT_LEAK, versions: ['v1.36.1'], seenAtMs: 0 }];
  const view = viewOf([leaking('old'), ...upgraded], { recentLeaks });
  const { digest } = buildDigest({
    views: [view],
    selector: null,
    restarts: [],
    before: null,
    nowMs: 0,
  });
  const answer = '1 verified fixed, 1 too early to tell, 2 impossible to tell';
  expect(textOf(digestView(digest, []))).toContain(answer);
  const rows = VERSIONS.rowsOf({ ...view, catalogue: BUILT_IN_CATALOGUE });
  expect(textOf(listView(VERSIONS, [{ ...view, rows }], 0))).toContain(answer);
});

test("a line in a list does not give the kubelet's size as that of what else it names", () => {
  const text = textOf(rollCallView([leaking('a', { others: [leakingRuntime] }), healthy('b')]));
  expect(text).toContain("containerd is leaking memory; the kubelet's RSS is 110 MiB");
  expect(text).toContain('b: the kubelet is healthy, RSS 110 MiB');
});

test('a notification about several nodes is as urgent as the worst of them', () => {
  const nodes = [
    healthy('a', { problems: [{ code: 'disk-pressure', severity: 'high' }] }),
    leaking('b', { severity: 'critical', evictionAtMs: 60_000 }),
  ];
  expect(urgencyOf(nodes, 0)).toEqual({ severity: 'critical', node: 'b', more: 1, leftMs: 60_000 });
});

test('a digest does not say that a leak has stopped on a node that stopped answering', () => {
  const digestOf = (node: NodeReport, before = null) =>
    buildDigest({ views: [viewOf([node])], selector: null, restarts: [], before, nowMs: 0 });
  const { sent } = digestOf(healthy('a', { others: [leakingRuntime] }));
  const silent = digestOf(healthy('a', { verdict: 'unknown' }), sent).digest;
  expect(silent.changes).toMatchObject({ stopped: [], any: true });
  expect(digestOf(healthy('a'), sent).digest.changes).toMatchObject({ stopped: ['prod/a'] });
});
