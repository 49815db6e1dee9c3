import { beforeAll, expect, test } from 'vitest';
import { recordedNoise } from '../../bench/eval/noise.ts';
import { isRight, judgeRecordings, type SeriesResult } from '../../bench/eval/recorded.ts';
import { judgeWeek } from '../../bench/eval/synthetic.ts';
import { syntheticWeek } from '../../bench/eval/synthetic-week.ts';
import { readSnapshots } from '../../src/cluster/snapshot-files.ts';
import { BUILT_IN_CATALOGUE } from '../../src/diagnosis/catalogue.ts';
import { diagnoseSeries } from '../../src/diagnosis/series.ts';
import { recording } from '../profile/build.ts';

let results: SeriesResult[];
beforeAll(async () => {
  results = await judgeRecordings(recording(''));
});

test('every recording gets its verdict, and no healthy prefix or snapshot is a leak', () => {
  expect(results.filter(isRight).map(({ name }) => name)).toEqual([
    'context-leak',
    'context-leak-restarted',
    'healthy-busy',
    'healthy-filling',
    'healthy-sampled-context',
    'held-log-streams',
  ]);
});

test('the context leak is found with an empty catalogue too', async () => {
  const snapshots = await readSnapshots(recording('context-leak'));
  const newest = snapshots[snapshots.length - 1];
  expect(diagnoseSeries(newest, snapshots, []).leak).toMatchObject({
    id: 'unclassified',
    profile: 'heap',
  });
  const metricsOnly = { ...newest, heap: null, goroutines: null };
  expect(diagnoseSeries(metricsOnly, snapshots, BUILT_IN_CATALOGUE).verdict).toBe('leak');
});

test('a few synthetic weeks come out right', async () => {
  const noise = await recordedNoise();
  const alarms = (leaks: boolean) =>
    Array.from({ length: 3 }, (_, seed) => judgeWeek(syntheticWeek(seed, leaks, noise))).filter(
      ({ detectedAfterMs }) => detectedAfterMs !== null,
    );
  expect(alarms(true)).toHaveLength(3);
  expect(alarms(false)).toEqual([]);
});
