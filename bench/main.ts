import { cpus, loadavg } from 'node:os';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { fileCosts } from './files.ts';
import { commandCost } from './fleet/command-cost.ts';
import type { Figure } from './fleet/figure.ts';
import {
  allLeaking,
  hugeCluster,
  manyClusters,
  oneCluster,
  prometheusAlone,
} from './fleet/fleet-shapes.ts';
import { heapGrowth } from './fleet/heap-growth.ts';
import { leakingFleet } from './fleet/leaking-fleet.ts';
import { fourReplicas } from './fleet/replicas.ts';
import { storedSize } from './fleet/stored-size.ts';
import { surveyCost } from './fleet/survey-cost.ts';
import { sweepSpeed } from './fleet/sweep-speed.ts';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    redis: { type: 'boolean', default: false },
    clusters: { type: 'string', default: '200' },
    kubeconfig: { type: 'string' },
    node: { type: 'string' },
  },
});
const { kubeconfig, node } = values;

const PARTS: Record<string, () => Promise<Figure[]>> = {
  async command() {
    if (kubeconfig && node) return commandCost({ kubeconfig: resolve(kubeconfig), node });
    console.log('SKIPPED  Command to verdict: it needs a real cluster, by --kubeconfig and --node');
    return [];
  },
  stored: () => storedSize(values),
  heap: () => heapGrowth(values),
  sweep: () => sweepSpeed(values),
  survey: () => surveyCost(values),
  leak: leakingFleet,
  files: fileCosts,
  bot: () => oneCluster(values),
  huge: () => hugeCluster(values),
  clusters: () => manyClusters(values),
  outbreak: () => allLeaking(values),
  prometheus: () => prometheusAlone(values),
  replicas: () => fourReplicas(Number(values.clusters)),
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
  for (const { what, measured, target, holds } of await PARTS[name]!()) {
    console.log(
      `${holds ? 'holds  ' : 'MISSED '}  ${what}\n         ${measured} (target: ${target})`,
    );
    if (!holds) process.exitCode = 1;
  }
}
