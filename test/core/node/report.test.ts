import { expect, test } from 'vitest';
import {
  briefOf,
  kubeletOf,
  NodeBriefSchema,
  withoutReasons,
} from '../../../src/core/node/report.ts';
import { CONTEXT_LEAK, healthy, leaking } from '../../features/sweep/samples.ts';

const runtime = (change) =>
  kubeletOf(healthy('a', { component: { id: 'runtime', noun: 'container runtime' }, ...change }));
const problems = (severity) => [{ code: 'disk-pressure', severity }];
const previousLeak = {
  id: CONTEXT_LEAK.id,
  leak: CONTEXT_LEAK,
  endedAtMs: 0,
  bytesPerDay: null,
  dueAtMs: null,
};
const noMetrics = {
  kind: 'gap',
  parts: ['metrics'],
  problem: { code: 'down', cause: '', next: '' },
};

test.each([
  ['nothing against it', 'ok', {}],
  ['a mild leak in the kubelet', 'trouble', { verdict: 'leak', severity: 'low' }],
  ['a mild leak elsewhere', 'trouble', { others: [runtime({ verdict: 'leak', severity: 'low' })] }],
  ['a critical suspect', 'trouble', { verdict: 'suspect', severity: 'critical' }],
  ['a grave problem and no metrics', 'trouble', { verdict: 'unknown', problems: problems('high') }],
  ['a suspect', 'watch', { verdict: 'suspect', severity: 'high' }],
  ['a freed kubelet', 'watch', { previousLeak }],
  ['a freed runtime', 'watch', { others: [runtime({ previousLeak })] }],
  ['a mild problem', 'watch', { problems: problems('low') }],
  ['no metrics', 'unknown', { verdict: 'unknown' }],
  ['clean profiles and no metrics', 'unknown', { missing: [noMetrics] }],
])('a node with %s has the status %s', (_, status, change) => {
  expect(healthy('a', change).status).toBe(status);
});

test('a brief holds what its schema names, and none of the reasons', () => {
  const brief = briefOf(leaking('a', { advice: [{ kind: 'watch' }] }));
  expect(NodeBriefSchema.parse(brief)).toEqual(brief);
  expect(kubeletOf(withoutReasons(brief))).toMatchObject({ leak: CONTEXT_LEAK, advice: [] });
});
