// node-1 leaks from the lab's start, so that its leak grows while the tests use the other nodes.
import { appendFileSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Reading } from '../../src/core/node/reading.ts';
import { parseMetrics } from '../../src/core/node/kubelet-metrics.ts';
import { SECOND_MS } from '../../src/core/node/units.ts';
import { apply, kubectl, lab, labKubeconfig, sleeper } from './lab.ts';

export const LEAKING_NODE = 'node-1';
/** They leak about 2 MiB a minute. */
export const LEAKING_PODS = 100;
/** Small enough for the leak to fill within days, and too large for it to fill during the tests. */
const CAPACITY_MIB = 4096;
const READ_EVERY_MS = 15 * SECOND_MS;

const readingsFile = () => join(dirname(labKubeconfig()), 'leak-readings.jsonl');

export async function startLeak() {
  await lab(['small', LEAKING_NODE, String(CAPACITY_MIB)]);
  await lab(['leak', LEAKING_NODE]);
  await apply(
    ...Array.from({ length: LEAKING_PODS }, (_, i) => sleeper(`load-${i}`, LEAKING_NODE)),
  );
}

/** Keeps its kubelet's readings, so that no test has to wait for a trend. Returns a way to stop. */
export function recordLeak() {
  async function record() {
    const page = await kubectl('get', '--raw', `/api/v1/nodes/${LEAKING_NODE}/proxy/metrics`);
    const { reading } = parseMetrics(Buffer.from(page), Date.now())!;
    appendFileSync(readingsFile(), `${JSON.stringify(reading)}\n`);
  }
  // The kubelet is away while a test restarts it.
  const timer = setInterval(() => void record().catch(() => undefined), READ_EVERY_MS);
  return () => clearInterval(timer);
}

/** Since its last start, oldest first. */
export function recordedReadings(): Reading[] {
  const lines = readFileSync(readingsFile(), 'utf8').trim().split('\n');
  const all: Reading[] = lines.map((line) => JSON.parse(line));
  return all.filter(({ processStartMs }) => processStartMs === all.at(-1)!.processStartMs);
}
