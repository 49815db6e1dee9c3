import { SYSTEM_CLOCK } from '../../../src/platform/system/clock.ts';
import { toNodeInfo } from '../../../src/core/node/node.ts';
import type { Reading } from '../../../src/core/node/reading.ts';
import { loadConfig } from '../../../src/platform/config/config.ts';
import { prometheusSource } from '../../../src/platform/prometheus/prometheus-source.ts';
import { DAY_MS, MIB } from '../../../src/core/node/units.ts';

export const NOW_MS = Date.UTC(2026, 5, 17, 3);
export const CLOCK = { ...SYSTEM_CLOCK, nowMs: () => NOW_MS };

export function nodeNamed(name: string) {
  return toNodeInfo({ metadata: { name }, status: { capacity: { memory: '2Gi' } } });
}

export function readingAged(ageMs: number, change: Partial<Reading> = {}): Reading {
  return {
    atMs: NOW_MS - ageMs,
    processStartMs: NOW_MS - 40 * DAY_MS,
    rssBytes: 110 * MIB,
    liveHeapBytes: 14 * MIB,
    stackBytes: 3 * MIB,
    goroutines: 270,
    openFds: 21,
    pods: 20,
    containers: 25,
    podSyncs: 5000,
    evictions: 0,
    ...change,
  };
}

export function configFor(url: string, env = {}) {
  return loadConfig({ PROMETHEUS_URL: url, ...env }).clusters[0];
}

export function sourceFor(url: string, env = {}, clusterName = 'prod') {
  return prometheusSource(clusterName, configFor(url, env), CLOCK);
}
