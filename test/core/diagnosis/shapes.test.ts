import { describe, expect, test } from 'vitest';
import { readSnapshots } from '../../support/snapshots.ts';
import { RUNTIME_SPEC, UNACCOUNTED_SPEC } from '../../../src/core/diagnosis/components/others.ts';
import { downsample } from '../../../src/core/diagnosis/history.ts';
import type { Reading } from '../../../src/core/node/reading.ts';
import { HOUR_MS, MIB } from '../../../src/core/node/units.ts';
import { recording } from '../profile/build.ts';
import { START_MS, analyzed, codes, judgeSeries, reading, series, texts } from './cases.ts';

type Changes = (hour: number) => Partial<Reading>;

/** A kubelet with this many more MiB of RSS, half of it live heap. */
const plus = (size: number) => ({
  liveHeapBytes: (13 + size / 2) * MIB,
  rssBytes: (92 + size) * MIB,
});

/** Every verdict that the shape gets between two hours. */
function verdictsOf(changes: Changes, fromHour: number, toHour: number) {
  const hours = Array.from({ length: 24 }, (_, at) => fromHour + ((toHour - fromHour) * at) / 23);
  return [...new Set(hours.map((hour) => judgeSeries(series(hour, changes)).verdict))];
}

describe('cycles', () => {
  const weekly = (hour: number) => 75 * (1 - Math.cos((2 * Math.PI * hour) / 168));
  const workingWeek = (hour: number) =>
    150 * Math.min((hour % 168) / 120, (168 - (hour % 168)) / 48);

  test.each([weekly, workingWeek])('a weekly one is no leak once it has fallen (%#)', (size) => {
    expect(verdictsOf((hour) => plus(size(hour)), 168, 672)).not.toContain('leak');
  });

  test('a leak on top of one still shows', () => {
    const changes = (hour: number) => plus(weekly(hour) + 8 * Math.max(0, hour - 400));
    expect(judgeSeries(series(470, changes)).verdict).toBe('leak');
  });
});

test.each([
  [60, 6],
  [200, 24],
  [400, 72],
])('a cache of %d MiB that fills in %d hours is no leak as it levels off', (size, hours) => {
  const changes = (hour: number) => plus(size * (1 - Math.exp(-hour / hours)));
  expect(verdictsOf(changes, 1.5 * hours, 8 * hours)).not.toContain('leak');
});

test.each([2, 48, 144])(
  'nor is one of 300 MiB that fills evenly in %d hours, at any time',
  (hours) => {
    const changes = (hour: number) => plus(300 * Math.min(1, hour / hours));
    expect(verdictsOf(changes, hours / 4, 3 * hours)).not.toContain('leak');
    expect(judgeSeries(series(3 * hours, changes)).verdict).toBe('healthy');
  },
);

test.each([
  ['one on top of another', [0.5, 1, 1, 1]],
  ['with a pause between them', [1, 0, 1, 1, 1]],
])('two bursts of work on a host, %s, are no leak at any hour', (_, shares) => {
  const verdicts = [100, 300, 800].flatMap((level) =>
    [500, 1000].flatMap((burst) =>
      [5, 24, 60].flatMap((calmHours) => {
        const sizes = [...Array(calmHours).fill(0), ...shares].map((at) => level + burst * at);
        const history = sizes.map((size, hour) =>
          reading(hour, { rssBytes: size * (1 + 0.05 * Math.sin(2 * hour)) * MIB }),
        );
        return shares.map(
          (_share, at) =>
            judgeSeries(history.slice(0, calmHours + at + 1), {}, { spec: UNACCOUNTED_SPEC })
              .verdict,
        );
      }),
    ),
  );
  expect(verdicts).not.toContain('leak');
});

describe('a container runtime', () => {
  const judgeRuntime = (rows: [minutes: number, size: number, pods: number | null][]) => {
    const history = rows.map(([minutes, size, pods]) =>
      reading(minutes / 60, { rssBytes: size * MIB, liveHeapBytes: null, pods, containers: pods }),
    );
    return judgeSeries(history, {}, { spec: RUNTIME_SPEC }).verdict;
  };
  const filling = (bytesEach: number) =>
    judgeRuntime(Array.from({ length: 10 }, (_, at) => [3.3 * at, 60 + bytesEach * at, 5 + at]));

  test('is not excused by new pods that cost far more than pods do', () => {
    expect([filling(6), filling(19.5)]).toEqual(['healthy', 'suspect']);
  });

  test('keeps its history when a burst ends, and loses it when it is restarted', () => {
    const rising = (hour: number, extra = 0): [number, number, number] => [
      60 * hour,
      60 + 2 * hour + extra,
      5,
    ];
    const hours = Array.from({ length: 72 }, (_, hour) => hour);
    expect(
      judgeRuntime(hours.map((hour) => rising(hour, hour > 66 && hour < 70 ? 400 : 0))),
    ).not.toBe('healthy');
    expect(judgeRuntime(hours.map((hour) => rising(hour, hour > 66 ? -134 : 0)))).toBe('healthy');
  });

  test('that grows in a few large bursts is not healthy', () => {
    const sizes = [81, 292, 1172, 1172, 1172, 1379];
    const minutes = [0, 5, 20, 25, 30, 35];
    expect(judgeRuntime(sizes.map((size, at) => [minutes[at], size, null]))).not.toBe('healthy');
  });
});

test('one step that the noise hides is no slow rise', () => {
  const rssBytes = (hour: number) => (200 + (hour > 70 ? 36 : 0) + 20 * Math.sin(hour ** 2)) * MIB;
  expect(verdictsOf((hour) => ({ rssBytes: rssBytes(hour) }), 120, 168)).toEqual(['healthy']);
});

test('a leak behind a cache shows once the cache is full', () => {
  const changes = (hour: number) => plus(200 * (1 - Math.exp(-hour / 6)) + 2 * hour);
  expect(judgeSeries(series(336, changes)).verdict).toBe('leak');
});

test('a leak that stopped is not healthy, and a restart would free it', () => {
  const changes = (hour: number) => plus(1024 * Math.min(1, hour / 72));
  expect(verdictsOf(changes, 120, 600)).toEqual(['suspect']);
  const { summary, advice, forecast, evidence } = judgeSeries(series(336, changes));
  expect(summary).toMatch(/^No longer growing, but RSS rose by 1,?0\d\d MiB/);
  expect(advice[0].text).toMatch(/^Restarting the kubelet should free about/);
  expect(forecast).toBeNull();
  expect(texts(evidence)).not.toContain('rose steadily');
});

test('growth that is read only hourly is not said to have stopped', () => {
  const hourly = Array.from({ length: 12 }, (_, hour) => reading(hour + 1, plus(200 * hour)));
  expect(codes(judgeSeries(hourly).evidence)).not.toContain('retained');
});

describe('400 mounted ConfigMaps', () => {
  test('are healthy by one profile, and by the metrics soon after their step', async () => {
    const snapshots = await readSnapshots(recording('many-configmaps'));
    const profiled = snapshots.findLast(({ goroutines }) => goroutines)!;
    expect((await analyzed([profiled])).verdict).toBe('healthy');
    const metricsOnly = snapshots.map((each) => ({ ...each, heap: null, goroutines: null }));
    expect((await analyzed(metricsOnly.slice(0, 3))).verdict).toBe('suspect');
    expect((await analyzed(metricsOnly)).verdict).toBe('healthy');
  });

  test('are one step on an old kubelet too, but a second step is suspect', () => {
    const steps = (...hours: number[]) =>
      series(500, (hour) => ({ goroutines: 265 + 2000 * hours.filter((at) => hour > at).length }));
    expect(judgeSeries(steps(470)).verdict).toBe('healthy');
    expect(judgeSeries(steps(440, 470)).verdict).toBe('suspect');
  });
});

describe('behind a nightly restart', () => {
  const nightly = (hours: number, sizeAt: (age: number, day: number) => number) =>
    downsample(
      Array.from({ length: 4 * hours }, (_, at) => {
        const hour = (at + 0.5) / 4;
        const day = Math.floor(hour / 24);
        const processStartMs = START_MS + 24 * day * HOUR_MS;
        return reading(hour, { processStartMs, ...plus(sizeAt(hour % 24, day)) });
      }),
    );
  const leak = (age: number) => (100 * age) / 24;

  test('the runs add up to a leak that no one of them proves', () => {
    expect(judgeSeries(nightly(18, leak)).verdict).toBe('suspect');
    const { verdict, growth, evidence } = judgeSeries(nightly(13 * 24 + 18, leak));
    expect(verdict).toBe('leak');
    expect(growth!.bytesPerDay / MIB).toBeCloseTo(100, 0);
    expect(codes(evidence)[0]).toBe('repeated-trend');
  });

  test('a warm-up does not, however often it is repeated', () => {
    const warmUp = (age: number) => 100 * (1 - Math.exp(-age / 5));
    for (const hour of [9, 14, 23]) {
      expect(judgeSeries(nightly(13 * 24 + hour, warmUp)).verdict).not.toBe('leak');
    }
  });

  test('a process that has stopped leaking does not inherit the verdict', () => {
    const fixed = (age: number, day: number) => (day < 13 ? leak(age) : 0);
    expect(judgeSeries(nightly(13 * 24 + 18, fixed)).verdict).toBe('healthy');
  });
});

test.each([0, 60])("a trend's figures agree, with a step of %d MiB in it", (step) => {
  const changes = (hour: number) => plus(3 * hour + (hour > 60 ? step : 0));
  const text = texts(judgeSeries(series(82, changes)).evidence);
  const [from, to, days, steady = to - from, perDay] =
    /RSS rose steadily from (\d+) MiB to (\d+) MiB in ([\d.]+) days.*?(?:that is (\d+) MiB)?: (\d+) MiB a day/
      .exec(text)!
      .slice(1)
      .map((figure) => (figure === undefined ? undefined : Number(figure))) as number[];
  expect(perDay).toBe(72);
  expect(steady / (days * perDay)).toBeCloseTo(1, 1);
  expect((to - from - step) / steady).toBeCloseTo(1, 1);
});
