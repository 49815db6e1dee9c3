// The built bot on fleets of several shapes, each beside another where it has a ratio.
import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND_CHANNEL } from '../../src/demo/slack/cast.ts';
import { MIB, MINUTE_MS, SECOND_MS, formatBytes } from '../../src/core/node/units.ts';
import { kubeletSeries, startPrometheus } from '../../test/support/prometheus.ts';
import { startBot } from './bot-process.ts';
import { type Figure, median, ratioFigure } from './figure.ts';
import { SWEEP_INTERVAL_MS } from './recorded-bodies.ts';
import { type Sweeper, type SweeperOptions, startSweeper } from './running-bot.ts';
import {
  CLUSTER,
  type FleetOptions,
  type SimulatedFleet,
  startSimulatedFleet,
} from './simulated-fleet.ts';
import { ackFigure, typeDuring } from './typist.ts';

type Shape = Pick<FleetOptions, 'size' | 'redis'>;

const TYPED_SWEEPS = 3;
const IDLE_MS = 10 * SECOND_MS;
/** V8 waits up to 110 seconds before it gives back what a sweep used, and its time cannot be skipped. */
const REST_MS = 2 * MINUTE_MS;
const NO_PROFILES = { env: { SWEEP_MAX_PROFILES: '0' } };

async function withFleet<T>(shape: FleetOptions, use: (fleet: SimulatedFleet) => Promise<T>) {
  const fleet = await startSimulatedFleet(shape);
  try {
    await fleet.age(shape.isLeaking ? 0 : undefined);
    if (shape.isLeaking) await fleet.advance({ leaking: shape.size });
    return await use(fleet);
  } finally {
    await fleet.close();
  }
}

async function withBot<T>(
  fleet: SimulatedFleet,
  options: SweeperOptions,
  use: (bot: Sweeper) => Promise<T>,
) {
  const bot = await startSweeper(fleet, options);
  return use(bot).finally(bot.close);
}

/** People type during a bot's first sweeps, and then while it is idle. */
async function acks(when: string, fleet: SimulatedFleet, bot: Sweeper, sweeps = TYPED_SWEEPS) {
  const nodes = fleet.names.map((name) => `${CLUSTER}/${name}`);
  const sweeping = async () => {
    await bot.swept();
    for (let round = 1; round < sweeps; round++) await bot.sweep();
  };
  const busyMs = await typeDuring(bot.slack, nodes, sweeping());
  return ackFigure(when, busyMs, await typeDuring(bot.slack, nodes, sleep(IDLE_MS)));
}

async function costs(bot: Sweeper, sweeps: number) {
  const cpuMs: number[] = [];
  while (cpuMs.length < sweeps) cpuMs.push((await bot.sweep()).cpuMs);
  return { cpuMs: median(cpuMs), peakBytes: bot.peakRssBytes() };
}

function rssFigure(when: string, bytes: number, targetMib: number): Figure {
  return {
    what: `The bot's RSS ${when}`,
    measured: formatBytes(bytes),
    target: `${targetMib} MiB or less`,
    holds: bytes <= targetMib * MIB,
  };
}

async function beforeFirstSweep(shape: Shape): Promise<Figure> {
  const fleet = await startSimulatedFleet({ ...shape, hasHistory: false });
  const bot = await startBot({ ...fleet.env, SWEEP_INTERVAL: '0' });
  await sleep(2 * SECOND_MS);
  const figure = rssFigure('before the first sweep', bot.rssBytes(), 110);
  await bot.close().then(fleet.close);
  return figure;
}

export async function oneCluster(shape: Shape): Promise<Figure[]> {
  const before = await beforeFirstSweep(shape);
  return withFleet(shape, (fleet) => {
    return withBot(fleet, {}, async (bot) => {
      const acknowledged = await acks(`of ${shape.size}`, fleet, bot);
      await bot.sweep();
      await sleep(REST_MS);
      return [
        before,
        rssFigure(`at ${shape.size} nodes, between sweeps`, bot.rssBytes(), 140),
        rssFigure(`at ${shape.size} nodes, at its peak`, bot.peakRssBytes(), 220),
        acknowledged,
      ];
    });
  });
}

export async function manyClusters(shape: Shape): Promise<Figure[]> {
  const split = { ...shape, size: shape.size / 50, clusters: 50 };
  const one = await withFleet(shape, (fleet) =>
    withBot(fleet, { env: { SWEEP_MAX_PROFILES: '50' } }, (bot) => costs(bot, 3)),
  );
  const many = await withFleet(split, (fleet) =>
    withBot(fleet, { env: { SWEEP_MAX_PROFILES: '1' } }, async (bot) => ({
      acknowledged: await acks(`of 50 × ${split.size}`, fleet, bot),
      ...(await costs(bot, 3)),
    })),
  );
  const what = `for 50 × ${split.size} nodes, against 1 × ${shape.size}`;
  return [
    ratioFigure(`CPU ${what}`, [many.cpuMs, one.cpuMs], 1.5),
    ratioFigure(`Peak RSS ${what}`, [many.peakBytes, one.peakBytes], 1.5, formatBytes),
    many.acknowledged,
  ];
}

/** Ten times the fleet, against the fleet. To fill 50,000 histories would take minutes, so neither has any. */
async function tenfold(what: string, usual: FleetOptions, huge: FleetOptions): Promise<Figure[]> {
  const costOn = (shape: FleetOptions, sweeps: number) =>
    withFleet({ ...shape, hasHistory: false }, (fleet) =>
      withBot(fleet, NO_PROFILES, (bot) => costs(bot, sweeps)),
    );
  const [small, large] = [await costOn(usual, 3), await costOn(huge, 1)];
  const cpu = ratioFigure(`CPU for ${what}`, [large.cpuMs, small.cpuMs], 10.5);
  return [{ ...cpu, measured: `${cpu.measured}; peak RSS ${formatBytes(large.peakBytes)}` }];
}

export function largeCluster(shape: Shape): Promise<Figure[]> {
  const size = shape.size / 10;
  return tenfold(`${shape.size} nodes, against ${size}`, { ...shape, size }, shape);
}

export function hugeFleet({ size, redis }: Shape): Promise<Figure[]> {
  const each = { size: size / 20, redis };
  const what = `200 clusters of ${each.size}, against 20`;
  return tenfold(what, { ...each, clusters: 20 }, { ...each, clusters: 200 });
}

/** The bot has judged no node yet, so its first sweep finds all the leaks at once. */
export function allLeaking(shape: Shape): Promise<Figure[]> {
  const options = { verdict: 'leak', env: { ALERT_CHANNEL: SECOND_CHANNEL } } as const;
  return withFleet({ ...shape, isLeaking: true }, (fleet) =>
    withBot(fleet, options, async (bot) => [
      await acks(`in which all ${shape.size} leak`, fleet, bot, 2),
    ]),
  );
}

export function prometheusAlone(shape: Shape): Promise<Figure[]> {
  return withFleet(shape, async (fleet) => {
    // Stored ahead of time, so that each sweep has a fresh sample.
    const scraped = fleet.readings.slice(0, TYPED_SWEEPS).map((each, at) => ({
      ...each,
      atMs: fleet.nowMs() + (at + 1) * SWEEP_INTERVAL_MS,
    }));
    const prometheus = await startPrometheus({
      stored: fleet.names.flatMap((name) => kubeletSeries(name, scraped)),
    });
    const env = { KUBELET_ACCESS: 'none', PROMETHEUS_URL: prometheus.url };
    return withBot(fleet, { env }, async (bot) => [
      await acks('from Prometheus alone', fleet, bot),
    ]).finally(prometheus.stop);
  });
}
