import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { addReading, downsample } from '../../../src/core/diagnosis/history.ts';
import type { Reading } from '../../../src/core/node/reading.ts';
import { DAY_MS, GIB, HOUR_MS, MIB } from '../../../src/core/node/units.ts';
import {
  KUBELET,
  START_MS,
  baselineOf,
  codes,
  goroutinesOf,
  heapOf,
  judge,
  judgeSeries,
  nodeOf,
  reading,
  series,
  snapshotOf,
  texts,
} from './cases.ts';

/** A kubelet with this many more MiB of live heap, and twice that of RSS. */
const plus = (size: number) => ({
  liveHeapBytes: (13 + size) * MIB,
  rssBytes: (92 + 2 * size) * MIB,
});
const scaled = (factor: number) => ({
  liveHeapBytes: 60 * MIB * factor,
  rssBytes: 200 * MIB * factor,
});
const cycle = (hour: number) => Math.sin((2 * Math.PI * hour) / 24);
const NO_GO = { liveHeapBytes: null, stackBytes: null, goroutines: null };

type Case = [name: string, hours: number, changes: (hour: number) => Partial<Reading>];

describe('trends', () => {
  test.each<Case>([
    ['10 MiB of heap a day', 336, (hour) => plus(hour / 2.4)],
    ['4 MiB of heap a day', 504, (hour) => plus(hour / 6)],
    ['250 MiB of heap in an hour', 1, (hour) => plus(250 * hour)],
    ['a leak that begins after three weeks', 530, (hour) => plus(Math.max(0, hour - 504) * 10)],
    ['a jump every night', 336, (hour) => plus(10 * Math.floor(hour / 24))],
    [
      'a leak under a daily cycle of pods',
      240,
      (hour) => ({ pods: 40 + 15 * cycle(hour), ...plus(hour + 3 * cycle(hour)) }),
    ],
    ['file descriptors alone', 5, (hour) => ({ openFds: 21 + 200 * hour })],
    [
      'RSS with no other series',
      336,
      (hour) => ({
        ...plus(hour / 2),
        ...NO_GO,
        pods: null,
        containers: null,
        podSyncs: null,
        processStartMs: null,
      }),
    ],
  ])('%s is a leak', (_, hours, changes) => {
    expect(judgeSeries(series(hours, changes)).leak).toMatchObject({
      id: 'unclassified',
      site: null,
    });
  });

  test.each<Case>([
    ['10 MiB of heap a day', 48, (hour) => plus(hour / 2.4)],
    ['60 MiB of heap in an hour', 1, (hour) => plus(60 * hour)],
    ['a working week', 120, (hour) => plus(hour / 1.2)],
  ])('%s may be a cache, and is only suspect', (_, hours, changes) => {
    expect(judgeSeries(series(hours, changes))).toMatchObject({
      verdict: 'suspect',
      severity: 'low',
    });
  });

  test('a suspect says when it will be known, and by then it is', () => {
    const judgeAt = (hours: number) => judgeSeries(series(hours, (hour) => plus(2 * hour)));
    const [, days] = /count as a leak in about (\d+) days/.exec(judgeAt(24).advice[0].text)!;
    expect(judgeAt(24 * Number(days)).verdict).toBe('suspect');
    expect(judgeAt(24 * (Number(days) + 2)).verdict).toBe('leak');
  });

  test.each<Case>([
    ['filling with heavy pods', 336, (hour) => ({ pods: 5 + hour / 3.2, ...plus(hour / 3.5) })],
    [
      'filling, with only RSS and pods',
      336,
      (hour) => ({ pods: 5 + hour / 3.2, ...plus(hour / 3.5), ...NO_GO }),
    ],
    [
      'more containers in the same pods',
      48,
      (hour) => ({ containers: 20 + hour, ...plus(hour / 2.4) }),
    ],
  ])('%s is no leak', (_, hours, changes) => {
    expect(judgeSeries(series(hours, changes)).leak).toBeNull();
  });

  test.each<Case>([
    ['filling with ordinary pods', 336, (hour) => ({ pods: 5 + hour / 3.2 })],
    ['warming up', 48, (hour) => plus(30 * (1 - Math.exp(-hour / 3)))],
    ['a burst that ended', 1, (hour) => ({ goroutines: 265 + 600 * Math.min(hour, 0.5) })],
    ['a burst that was freed', 1, (hour) => ({ goroutines: 265 + (hour < 0.9 ? 600 * hour : 0) })],
    [
      'a leak in the previous process',
      50,
      (hour) => (hour < 48 ? plus(hour * 3) : { processStartMs: START_MS + 48 * HOUR_MS }),
    ],
  ])('%s is healthy', (_, hours, changes) => {
    expect(judgeSeries(series(hours, changes)).verdict).toBe('healthy');
  });

  test('a cycle and two steps of 30% are never a leak', () => {
    const hour = fc.integer({ min: 1, max: 96 });
    fc.assert(
      fc.property(hour, hour, hour, fc.nat(23), (hours, first, second, phase) => {
        const level = (at: number) =>
          (at > first ? 1.3 : 1) * (at > second ? 1.3 : 1) * (1 + 0.1 * cycle(at + phase));
        expect(judgeSeries(series(hours, (at) => scaled(level(at)))).verdict).not.toBe('leak');
      }),
      { seed: 1, numRuns: 150 },
    );
  });

  test("RSS that grows outside Go's heap is reported as such", () => {
    const { leak, evidence } = judgeSeries(
      series(240, (hour) => ({ rssBytes: (92 + 2 * hour) * MIB })),
    );
    expect(leak?.title).toBe("RSS keeps growing outside Go's heap");
    expect(codes(evidence)).toContain('rss-outside-go');
    expect(codes(judgeSeries(series(72, plus)).evidence)).not.toContain('rss-outside-go');
  });
});

describe('profile differences', () => {
  const site = `${KUBELET}/status.(*manager).remember`;
  const stack = [
    'runtime.growslice',
    'io.ReadAll',
    'k8s.io/api/core/v1.(*Pod).DeepCopy',
    site,
    `${KUBELET}.(*Kubelet).SyncPod`,
  ];
  const baseline = baselineOf(
    snapshotOf({ reading: reading(0.1), heap: heapOf([stack, 0.5]), goroutines: goroutinesOf() }),
  );

  test('confirm a trend too slight by itself, and blame the innermost meaningful frame', () => {
    const history = series(1, (hour) => plus(14 * hour));
    expect(judgeSeries(history).leak).toBeNull();
    const { leak } = judgeSeries(history, { heap: heapOf([stack, 14.5]) }, { baseline });
    expect(leak).toMatchObject({ id: 'unclassified', site, bytes: 14 * MIB, profile: 'heap' });
    expect(judgeSeries(history, { heap: heapOf([stack, 2]) }, { baseline }).verdict).toBe(
      'healthy',
    );
  });

  test("among groups that grow alike, Kubernetes's own is blamed", () => {
    const goroutines = goroutinesOf(
      [['os.(*File).Read', 'github.com/fsnotify/fsnotify.read'], 320],
      [stack, 300],
    );
    const history = series(1, (hour) => ({ goroutines: 265 + 620 * hour }));
    expect(judgeSeries(history, { goroutines }, { baseline }).leak?.site).toBe(site);
    const many = goroutinesOf([['github.com/fsnotify/fsnotify.read'], 1020], [stack, 1000]);
    const longer = series(1, (hour) => ({ goroutines: 265 + 2020 * hour }));
    expect(judgeSeries(longer, { goroutines: many }).leak?.site).toBe(site);
  });

  test('a leak on a node that fills up meanwhile is blamed on its site, not on the pods', () => {
    const history = series(1, (hour) => ({ pods: 20 + 80 * hour, openFds: 21 + 1400 * hour }));
    const goroutines = goroutinesOf(
      [['github.com/google/cadvisor/manager.watch'], 300],
      [stack, 700],
    );
    expect(judgeSeries(history, { goroutines }, { baseline }).leak?.site).toBe(site);
  });

  test('two profiles alone only raise a suspicion, and none across a restart or with new pods', () => {
    const heap = heapOf([stack, 25]);
    const verdict = (changes: Partial<Reading>) =>
      judge({ heap, reading: reading(2, changes) }, { baseline }).verdict;
    expect(verdict({})).toBe('suspect');
    expect(verdict({ processStartMs: START_MS + HOUR_MS })).toBe('healthy');
    expect(verdict({ pods: 60 })).toBe('healthy');
  });

  test('a baseline stays under 25 KB whatever the profile', () => {
    const many = Array.from({ length: 999 }, (_, at): [string[], number] => [
      [`k8s.io/${'é"'.repeat(200)}${at}`],
      1e6 + at,
    ]);
    const json = JSON.stringify(
      baselineOf(snapshotOf({ heap: heapOf(...many), goroutines: goroutinesOf(...many) })),
    );
    expect(Buffer.byteLength(json)).toBeLessThan(25_000);
    expect(baselineOf(snapshotOf({}))).toBeNull();
  });
});

describe('without a profile', () => {
  // 1,000 syncs an hour, at about 500 bytes each.
  const inStep = series(336, (hour) => plus(hour / 2));

  test.each([[{}], [NO_GO]])(
    'an affected version growing with its syncs likely has the known leak (%#)',
    (dropped) => {
      const history = inStep.map((point) => ({ ...point, ...dropped }));
      const { leak, summary, advice, missing } = judgeSeries(history, {
        version: 'v1.36.1',
      });
      expect(leak).toMatchObject({
        id: 'pod-sync-context',
        site: null,
        unproven: true,
        upgradeTo: 'v1.36.3',
      });
      expect(summary).toMatch(/Likely.*not proven/);
      expect(texts(advice)).toMatch(/kubelet-check capture node-1 .*kubelet-check analyze/);
      expect(codes(missing)).toContain('no-profile');
    },
  );

  test('another version, another pace or a clean profile rules that out', () => {
    const version = 'v1.36.1';
    expect(judgeSeries(inStep, { version: 'v1.36.3' }).leak?.id).toBe('unclassified');
    expect(
      judgeSeries(
        series(336, (hour) => plus(hour * 9)),
        { version },
      ).leak?.id,
    ).toBe('unclassified');
    expect(judgeSeries(inStep, { version, heap: heapOf() }).leak?.id).toBe('unclassified');
  });

  test('too many goroutines, or RSS outside the heap, are not taken for it', () => {
    const version = 'v1.36.1';
    const crowded = judge({
      reading: reading(24, { goroutines: 5000, ...plus(10) }),
      version,
    });
    expect(crowded.summary).toContain('goroutine count');
    const outside = series(240, (hour) => ({ ...plus(20), rssBytes: (132 + 2 * hour) * MIB }));
    expect(judgeSeries(outside, { version }).leak?.id).toBe('unclassified');
  });

  test('one large reading is a suspicion with the likely cause', () => {
    const diagnosis = judge({ reading: reading(336, plus(168)), version: 'v1.36.1' });
    expect(diagnosis).toMatchObject({
      verdict: 'suspect',
      summary: expect.stringContaining('139823'),
    });
  });
});

describe('forecast and severity', () => {
  // RSS grows by 96 MiB a day.
  const history = series(144, (hour) => plus(2 * hour));
  const withFree = (availableBytes: number, evictionHard: string | null = null, past = history) =>
    judgeSeries(past, {
      node: nodeOf('10Gi'),
      memory: { availableBytes, workingSetBytes: null, pods: [], system: [] },
      config: {
        evictionHard,
        evictionSoft: null,
        cpuManagerPolicy: 'none',
        memoryManagerPolicy: 'None',
      },
    });

  test.each([
    [null, 100],
    ['500Mi', 500],
    ['10%', 1024],
  ])('the range holds the time to a threshold of %s', (threshold, size) => {
    const { forecast, growth } = withFree(2 * GIB, threshold);
    const seconds = ((2048 - size) / 96) * 86_400;
    expect(growth!.bytesPerDay / MIB).toBeCloseTo(96, 0);
    expect(forecast!.earliestSeconds / seconds).toSatisfy((share) => share > 0.75 && share < 0.9);
    expect(forecast!.latestSeconds / seconds).toSatisfy((share) => share > 1.1 && share < 1.4);
  });

  test('a cache that fills fast wakes nobody, unless evictions would come before the answer', () => {
    const filling = series(1, (hour) => plus(60 * hour));
    expect(withFree(GIB, null, filling)).toMatchObject({ verdict: 'suspect', severity: 'low' });
    expect(withFree(300 * MIB, null, filling)).toMatchObject({
      verdict: 'suspect',
      severity: 'critical',
    });
  });

  test('a slight rise is enough where it has taken most of the room that was left', () => {
    const slight = series(20, (hour) => ({ rssBytes: (150 + hour) * MIB }));
    expect(withFree(GIB, null, slight).verdict).toBe('healthy');
    expect(withFree(106 * MIB, null, slight).severity).toBe('critical');
  });

  test('a fast leak is high although free memory was not measured', () => {
    const fast = series(12, (hour) => plus(40 * hour));
    expect(judgeSeries(fast, { node: nodeOf('32Gi') }).severity).toBe('high');
    expect(judgeSeries(history, { node: nodeOf('32Gi') }).severity).toBe('low');
  });

  test('severity follows the time left, and the share of the node', () => {
    expect([5000, 400, 120, 50].map((size) => withFree(size * MIB).severity)).toEqual([
      'low',
      'high',
      'critical',
      'critical',
    ]);
    expect(judgeSeries(history, { node: nodeOf('3Gi') }).severity).toBe('high');
  });

  test('with only the capacity the forecast is an upper bound, and with nothing there is none', () => {
    const { forecast, evidence } = judgeSeries(history, { node: nodeOf('2Gi') });
    expect(forecast?.earliestSeconds).toBe(0);
    expect(texts(evidence)).toMatch(/within \d+ days/);
    expect(judgeSeries(history).forecast).toBeNull();
  });
});

describe('history', () => {
  test('40 days of sweeps keep 100 points: 30 days, dense of late, with the edge of a restart', () => {
    let history: Reading[] = [];
    for (let sweep = 1; sweep <= 40 * 288; sweep++) {
      const hour = sweep / 12;
      history = addReading(
        history,
        reading(hour, hour > 900 ? { processStartMs: START_MS + 900 * HOUR_MS } : {}),
      );
    }
    const ages = history.map(({ atMs }) => START_MS + 40 * DAY_MS - atMs);
    expect(history).toHaveLength(100);
    expect(ages[0] / DAY_MS).toSatisfy((days) => days > 25 && days <= 30);
    expect(ages.filter((age) => age < 2 * HOUR_MS).length).toBeGreaterThanOrEqual(8);
    const edge = history.findIndex(({ processStartMs }) => processStartMs !== START_MS);
    expect(ages[edge - 1] - ages[edge]).toBeLessThan(HOUR_MS);
  });

  test('readings that come late or twice fall into place', () => {
    const [a, b, c] = [reading(1), reading(2), reading(3)];
    expect(addReading([a, c], b)).toEqual([a, b, c]);
    expect(downsample([c, a, c, b])).toEqual([a, b, c]);
  });
});
