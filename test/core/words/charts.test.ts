import { Resvg } from '@resvg/resvg-js';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { byteTicks, timeTicks } from '../../../src/core/words/charts/axes.ts';
import { flameGraph } from '../../../src/core/words/charts/flame-graph.ts';
import { COLOURS } from '../../../src/core/words/charts/svg.ts';
import { trend } from '../../../src/core/words/charts/trend.ts';
import { forecastText } from '../../../src/core/words/phrases.ts';
import { DAY_MS, GIB, HOUR_MS, MIB } from '../../../src/core/node/units.ts';

const RUNS = { seed: 1, numRuns: 100 };
const hostile = fc.oneof(
  fc.string({ unit: 'binary' }),
  fc.constantFrom('</text><image href="x"/>', '&amp', '\0\ud800\uffff', 'x'.repeat(2000)),
);

function expectSound(picture) {
  if (!picture) return;
  expect(picture.svg).not.toMatch(/<image|="[^"]*(NaN|Infinity)/);
  expect(picture.altText.length).toBeLessThanOrEqual(1000);
  expect(new Resvg(picture.svg, { font: { loadSystemFonts: false } }).height).toBeLessThan(800);
}

describe('flame graph', () => {
  const draw = (samples, site = null) =>
    flameGraph({ title: 'Heap', samples, site, format: String });

  it('sizes frames by value, and puts the leak first, in bold, with its cause marked', () => {
    const { svg, altText } = draw(
      [
        { stack: ['x/y.calm', 'main.main'], value: 75, isLeaked: false },
        { stack: ['z.alloc', 'x/y.leaky', 'main.main'], value: 25, isLeaked: true },
      ],
      'x/y.leaky',
    );
    expect(altText).toContain('25 of 100 (25%) is the leak, caused by y.leaky');
    expect(svg).toMatch(new RegExp(`x="24"[^>]*width="227"[^>]*${COLOURS.leak}.*bold">z.alloc`));
    expect(svg).toMatch(/x="252"[^>]*width="683".*"13">y.calm/);
    expect(svg).toContain('▶ y.leaky');
  });

  it('shows the cause however deep it lies', () => {
    const stack = ['y.leaky', ...Array.from({ length: 60 }, (_, depth) => `y.caller${depth}`)];
    const { svg } = draw([{ stack, value: 1, isLeaked: true }], 'y.leaky');
    expect(svg).toMatch(/caller59 .*… 49 more calls.*caller0 .*▶ y.leaky/s);
  });

  it('is absent for an empty profile', () => {
    expect(draw([{ stack: ['f'], value: 0, isLeaked: false }])).toBeNull();
  });

  it('stays a sound image whatever the symbols', () => {
    const stack = fc.array(hostile, { maxLength: 40, size: 'max' });
    const samples = fc.array(fc.record({ stack, value: fc.integer(), isLeaked: fc.boolean() }));
    fc.assert(
      fc.property(samples, hostile, (all, site) => expectSound(draw(all, site))),
      { ...RUNS, numRuns: 40 },
    );
  });
});

describe('trend', () => {
  const point = (day, startMs, rssMib) => ({
    atMs: day * DAY_MS,
    processStartMs: startMs,
    rssBytes: rssMib * MIB,
    liveHeapBytes: null,
  });
  const points = [
    point(0, 0, 100),
    point(1, 1000, 300),
    point(2, 1.5 * DAY_MS, 110),
    point(3, null, 200),
  ];
  const inDays = (earliest, latest, evictionRssBytes = 500 * MIB) => ({
    earliestSeconds: earliest * 86_400,
    latestSeconds: latest * 86_400,
    evictionRssBytes,
  });

  it('marks a restart, but not a start time that drifts or is unknown', () => {
    const { svg, altText } = trend({ title: 'Memory', points, forecast: inDays(2, 4) });
    expect(svg.match(/>restart</g)).toHaveLength(1);
    expect(svg).toContain('pods are evicted at 500 MiB');
    expect(altText).toContain(
      '100 MiB to 200 MiB in 3 days; 1 restart; pod evictions in 2 to 4 days',
    );
  });

  it('does not let a distant eviction flatten the history', () => {
    const { svg } = trend({ title: 'Memory', points, forecast: inDays(900, 1000, 60 * GIB) });
    expect(svg).not.toContain('GiB');
  });

  it('words a forecast', () => {
    const words = [inDays(0, 0), inDays(3, 3.1), inDays(1, 3)].map(forecastText);
    expect(words).toEqual([
      'pod evictions at any moment',
      'pod evictions in about 3 days',
      'pod evictions in 24 hours to 3 days',
    ]);
  });

  it('stays a sound image whatever the readings', () => {
    const readings = fc.array(fc.tuple(fc.nat(30), fc.option(fc.nat()), fc.nat(90_000)));
    const forecast = fc.option(fc.tuple(fc.nat(9), fc.nat(900)).map(([a, b]) => inDays(a, a + b)));
    fc.assert(
      fc.property(hostile, readings, forecast, (title, all, ahead) => {
        const sorted = all.toSorted(([a], [b]) => a - b).map((values) => point(...values));
        expectSound(trend({ title: title.slice(0, 300), points: sorted, forecast: ahead }));
      }),
      RUNS,
    );
  });
});

it('labels axes with round values', () => {
  const texts = (ticks) => ticks.map(({ text }) => text).join(', ');
  expect(texts(byteTicks(390 * MIB))).toBe('0, 100 MiB, 200 MiB, 300 MiB, 400 MiB');
  expect(texts(byteTicks(7.5 * GIB))).toBe('0, 2 GiB, 4 GiB, 6 GiB, 8 GiB');
  expect(texts(timeTicks(7 * HOUR_MS, 31 * HOUR_MS))).toBe('12:00, 18:00, Jan 2, 06:00');
});
