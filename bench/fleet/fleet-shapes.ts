// The real bot on fleets of several shapes, each beside one healthy cluster of 5,000 where it has a ratio.
import { SECOND_CHANNEL } from '../../src/demo/slack/cast.ts';
import { MIB, MINUTE_MS, formatBytes } from '../../src/core/node/units.ts';
import { kubeletSeries, startPrometheus } from '../../test/support/prometheus.ts';
import { type Figure, ratioFigure } from './figure.ts';
import { type Run, type RunOptions, runBot } from './running-bot.ts';
import { type FleetOptions, startSimulatedFleet } from './simulated-fleet.ts';

type Store = Pick<FleetOptions, 'redis'>;

const NODES = 5000;
const ONE_CLUSTER = { when: 'of 5,000', intervalMs: MINUTE_MS };

async function runOnHealthy(shape: FleetOptions, options: RunOptions): Promise<Run> {
  const fleet = await startSimulatedFleet(shape);
  try {
    await fleet.age();
    return await runBot(fleet, options);
  } finally {
    await fleet.close();
  }
}

export async function oneCluster({ redis }: Store): Promise<Figure[]> {
  // V8 waits up to 110 seconds before it gives back what a sweep used.
  const options = { ...ONE_CLUSTER, intervalMs: 2.5 * MINUTE_MS };
  const { acks, restingBytes, peakBytes } = await runOnHealthy({ size: NODES, redis }, options);
  const rss = (when: string, bytes: number, targetMib: number): Figure => ({
    what: `The bot's RSS at 5,000 nodes, ${when}`,
    measured: formatBytes(bytes),
    target: `${targetMib} MiB or less`,
    holds: bytes <= targetMib * MIB,
  });
  return [acks, rss('between sweeps', restingBytes, 180), rss('at its peak', peakBytes, 280)];
}

export async function hugeCluster({ redis }: Store): Promise<Figure[]> {
  const env = { SWEEP_MAX_PROFILES: '0' };
  const usual = await runOnHealthy({ size: NODES, redis }, { ...ONE_CLUSTER, env });
  const huge = await runOnHealthy(
    { size: 10 * NODES, redis },
    { when: 'of 50,000', intervalMs: 5 * MINUTE_MS, typedRounds: 1, env },
  );
  const cpu = ratioFigure('CPU for 50,000 nodes, against 5,000', [huge.cpuMs, usual.cpuMs], 10.5);
  return [{ ...cpu, measured: `${cpu.measured}; peak ${formatBytes(huge.peakBytes)}` }, huge.acks];
}

export async function manyClusters({ redis }: Store): Promise<Figure[]> {
  const one = await runOnHealthy(
    { size: NODES, redis },
    { ...ONE_CLUSTER, env: { SWEEP_MAX_PROFILES: '50' } },
  );
  const many = await runOnHealthy(
    { size: 100, clusters: 50, redis },
    { ...ONE_CLUSTER, when: 'of 50 × 100', env: { SWEEP_MAX_PROFILES: '1' } },
  );
  const what = 'for 50 × 100 nodes, against 1 × 5,000';
  return [
    ratioFigure(`CPU ${what}`, [many.cpuMs, one.cpuMs], 1.5),
    ratioFigure(`Peak RSS ${what}`, [many.peakBytes, one.peakBytes], 1.5, formatBytes),
    many.acks,
  ];
}

/** The bot has judged no node yet, so its first sweep finds all the leaks at once. */
export async function allLeaking({ redis }: Store): Promise<Figure[]> {
  const fleet = await startSimulatedFleet({ size: NODES, redis, isLeaking: true });
  try {
    await fleet.advance({ leaking: NODES });
    const { acks } = await runBot(fleet, {
      when: 'in which all 5,000 leak',
      intervalMs: 3 * MINUTE_MS,
      typedRounds: 2,
      verdict: 'leak',
      env: { ALERT_CHANNEL: SECOND_CHANNEL },
    });
    return [acks];
  } finally {
    await fleet.close();
  }
}

export async function prometheusAlone({ redis }: Store): Promise<Figure[]> {
  const fleet = await startSimulatedFleet({ size: NODES, redis });
  await fleet.age();
  // Stored ahead of time, so that each minute of the run has a fresh sample.
  const scraped = fleet.readings.map((each, at) => ({
    ...each,
    atMs: Date.now() + at * MINUTE_MS,
  }));
  const prometheus = await startPrometheus({
    stored: fleet.names.flatMap((name) => kubeletSeries(name, scraped)),
  });
  try {
    const env = { KUBELET_ACCESS: 'none', PROMETHEUS_URL: prometheus.url };
    return [(await runBot(fleet, { ...ONE_CLUSTER, when: 'from Prometheus alone', env })).acks];
  } finally {
    await prometheus.stop();
    await fleet.close();
  }
}
