import { cpus, loadavg } from 'node:os';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { fileCosts } from './files.ts';
import { commandCost } from './fleet/command-cost.ts';
import type { Figure } from './fleet/figure.ts';
import {
  allLeaking,
  hugeFleet,
  largeCluster,
  manyClusters,
  oneCluster,
  prometheusAlone,
} from './fleet/fleet-shapes.ts';
import { heapGrowth } from './fleet/heap-growth.ts';
import { leakingFleet } from './fleet/leaking-fleet.ts';
import { fourReplicas } from './fleet/replicas.ts';
import { storedSize } from './fleet/stored-size.ts';
import { surveyCost } from './fleet/survey-cost.ts';
import { sweepAgainst, sweepSpeed } from './fleet/sweep-speed.ts';
import { startUp } from './start-up.ts';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    redis: { type: 'boolean', default: false },
    size: { type: 'string', default: '5000' },
    node20: { type: 'string' },
    against: { type: 'string' },
    kubeconfig: { type: 'string' },
    node: { type: 'string' },
  },
});
const { kubeconfig, node, node20, against, redis } = values;
const shape = { size: Number(values.size), redis };

async function skipped(what: string): Promise<Figure[]> {
  console.log(`SKIPPED  ${what}`);
  return [];
}

const PARTS: Record<string, () => Promise<Figure[]>> = {
  start: startUp,
  command: () =>
    kubeconfig && node
      ? commandCost({ kubeconfig: resolve(kubeconfig), node })
      : skipped('Command to verdict: it needs a real cluster, by --kubeconfig and --node'),
  async sweep() {
    if (!node20) await skipped('A sweep on Node 20 as well: it needs --node20');
    return sweepSpeed(shape, node20 ? [process.execPath, node20] : [process.execPath]);
  },
  against: () =>
    against
      ? sweepAgainst(shape, against)
      : skipped("A sweep against another commit's: it needs --against"),
  bot: () => oneCluster(shape),
  clusters: () => manyClusters(shape),
  outbreak: () => allLeaking(shape),
  fleet: () => hugeFleet(shape),
  large: () => largeCluster(shape),
  prometheus: () => prometheusAlone(shape),
  survey: () => surveyCost(shape),
  stored: () => storedSize(shape),
  heap: () => heapGrowth(shape),
  leak: leakingFleet,
  files: fileCosts,
  replicas: () => fourReplicas(shape.size / 50),
};

const unknown = positionals.find((name) => !Object.hasOwn(PARTS, name));
if (unknown !== undefined) {
  console.error(`There is no part named ${unknown}. There are ${Object.keys(PARTS).join(', ')}.`);
  process.exit(2);
}

console.log(
  `Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}, load ${loadavg()[0]?.toFixed(1)}, ${values.redis ? 'Redis' : 'SQLite'}`,
);
for (const name of positionals.length > 0 ? positionals : Object.keys(PARTS)) {
  const startMs = performance.now();
  try {
    for (const { what, measured, target, holds } of await PARTS[name]!()) {
      console.log(
        `${holds ? 'holds  ' : 'MISSED '}  ${what}\n         ${measured} (target: ${target})`,
      );
      if (!holds) process.exitCode = 1;
    }
  } catch (error) {
    console.log(`FAILED   The part ${name}:`, error);
    process.exitCode = 1;
  }
  console.log(`         [${name}: ${Math.round((performance.now() - startMs) / 1000)} s]`);
}
// A part that failed may have left its processes, which end with this one.
process.exit();
