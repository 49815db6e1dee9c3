import { beforeAll, expect, test } from 'vitest';
import { recordedNoise } from '../../../bench/eval/noise.ts';
import { type SeriesResult, isRight, judgeRecordings } from '../../../bench/eval/recorded.ts';
import { healthyLife, judgeLife, leakingLife } from '../../../bench/eval/synthetic.ts';
import { readSnapshots } from '../../support/snapshots.ts';
import { recording } from '../profile/build.ts';
import { analyzed } from './cases.ts';

let results: SeriesResult[];
beforeAll(async () => {
  results = await judgeRecordings(recording(''));
});

test('every recording gets its verdict, and no healthy prefix or snapshot is a leak', () => {
  const labelled = results.filter(({ label }) => label);
  expect(labelled.length).toBeGreaterThanOrEqual(12);
  expect(labelled.filter((result) => !isRight(result)).map(({ name }) => name)).toEqual([]);
});

test('the context leak is found with an empty catalogue too', async () => {
  const snapshots = await readSnapshots(recording('context-leak'));

  expect((await analyzed(snapshots, [])).leak).toMatchObject({
    id: 'unclassified',
    profile: 'heap',
  });
  const metricsOnly = snapshots.map((each) => ({ ...each, heap: null, goroutines: null }));
  expect((await analyzed(metricsOnly)).verdict).toBe('leak');
});

test('a few synthetic kubelets come out right', async () => {
  const noise = await recordedNoise();
  const alarms = (lifeOf) =>
    [1, 2, 4].map((seed) =>
      judgeLife(lifeOf(seed), noise).some(
        ({ verdict, isFirstRise }) => verdict === 'leak' && !isFirstRise,
      ),
    );
  expect(alarms(leakingLife)).toEqual([true, true, true]);
  expect(alarms(healthyLife)).toEqual([false, false, false]);
});

test.each([
  ['one jump inside a gap', 1_001_118],
  ['a cache whose noise lines up for one look', 1_001_364],
])('%s is no leak', async (_, seed) => {
  const verdicts = judgeLife(healthyLife(seed), await recordedNoise());
  expect(verdicts.filter(({ verdict, isFirstRise }) => verdict === 'leak' && !isFirstRise)).toEqual(
    [],
  );
});
