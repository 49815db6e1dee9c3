import { beforeAll, expect, test } from 'vitest';
import { type SeriesResult, isRight, judgeRecordings } from '../../../bench/eval/recorded.ts';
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
  // Its 240 MiB could still be a cache.
  expect((await analyzed(metricsOnly)).verdict).toBe('suspect');
});
