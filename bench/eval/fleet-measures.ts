import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadConfig } from '../../src/platform/config/config.ts';
import { DAY_MS } from '../../src/core/node/units.ts';
import { judgeFleet, type NodeRating, openSweeper } from './classifier.ts';
import { type Count, type Measure, type Trial, countOf, total } from './measure.ts';
import { syntheticCluster } from './synthetic-cluster.ts';
import {
  EVICTION_BYTES,
  type FleetNode,
  contextLeakFleet,
  healthyFleet,
  leakingFleet,
} from './synthetic-fleet.ts';

const isLeak = ({ verdict }: NodeRating): boolean => verdict === 'leak';

export async function firstSweepMeasures(
  { noise, seeds }: Trial,
  fleets: { readonly leaking: number; readonly healthy: number },
): Promise<Measure[]> {
  const found: Count[] = [];
  for (const seed of seeds(fleets.leaking)) {
    const fleet = leakingFleet(seed, noise);
    const old = new Set(
      fleet.filter(({ ageMs }) => ageMs > 2 * DAY_MS).map(({ node }) => node.name),
    );
    const ratings = await judgeFleet(syntheticCluster(fleet));
    found.push(
      countOf(
        ratings.filter(({ node }) => old.has(node ?? '')),
        isLeak,
      ),
    );
  }
  const alarms: boolean[] = [];
  for (const seed of seeds(fleets.healthy)) {
    alarms.push((await judgeFleet(syntheticCluster(healthyFleet(seed, noise)))).some(isLeak));
  }
  return [
    {
      name: 'All of 100 nodes leak: over 2 days old, first sweep',
      count: total(found),
      target: { atLeast: 0.95 },
    },
    {
      name: 'Healthy fleets with any leak at the first sweep',
      count: countOf(alarms, Boolean),
      target: { under: 500 },
    },
  ];
}

/** The real sweep, with the default settings, on a fleet in which every node leaks contexts. */
export async function contextLeakMeasures(
  { noise, seeds }: Trial,
  { nodes, sweeps }: { readonly nodes: number; readonly sweeps: number },
): Promise<Measure[]> {
  const result = await follow(contextLeakFleet(seeds(1)[0], nodes, noise), sweeps);
  const known: Measure = {
    name: 'Context leak: nodes known within three sweeps',
    count: result.known,
    target: { atLeast: 0.95 },
  };
  const underrated: Measure = {
    name: '  nodes that reach eviction below high',
    count: result.underrated,
    target: 'none',
  };
  // The first evictions take hours.
  return sweeps > 3 ? [known, underrated] : [known];
}

async function follow(
  fleet: readonly FleetNode[],
  sweeps: number,
): Promise<{ known: Count; underrated: Count }> {
  const folder = mkdtempSync(join(tmpdir(), 'kubelet-check-eval-'));
  const world = syntheticCluster(fleet);
  const sweeper = await openSweeper(world, loadConfig({ DATA_DIR: folder }));
  let known: Count = { part: 0, whole: 0 };
  const atEviction = new Map<string | null, NodeRating>();
  try {
    for (let done = 1; done <= sweeps; done++) {
      const ratings = await sweeper.sweep();
      if (done === 3) known = countOf(ratings, ({ leak }) => leak?.id === 'pod-sync-context');
      world.advance();
      const evicting = ratings.filter(
        ({ node }) => (world.availableBytes(node ?? '') ?? Infinity) <= EVICTION_BYTES,
      );
      for (const each of evicting) atEviction.set(each.node, atEviction.get(each.node) ?? each);
    }
  } finally {
    await sweeper.close();
    rmSync(folder, { recursive: true });
  }
  const isUnderrated = ({ severity }: NodeRating): boolean => ['none', 'low'].includes(severity);
  return { known, underrated: countOf([...atEviction.values()], isUnderrated) };
}
