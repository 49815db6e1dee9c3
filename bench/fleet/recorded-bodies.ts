import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { addAccount } from '../../src/core/diagnosis/node/accounts.ts';
import type { Account } from '../../src/core/node/account.ts';
import { toAccount } from '../../src/core/node/divide-memory.ts';
import { toNodeMemory } from '../../src/core/node/node-memory.ts';
import { EMPTY_SNAPSHOT } from '../../src/core/node/snapshot.ts';
import { parseMetrics } from '../../src/core/node/kubelet-metrics.ts';
import type { Reading } from '../../src/core/node/reading.ts';
import { addReading, downsample } from '../../src/core/diagnosis/history.ts';
import { loadRecording } from '../../src/demo/cluster/recording.ts';
import { DAY_MS, HOUR_MS, MIB, MINUTE_MS } from '../../src/core/node/units.ts';

export const SWEEP_INTERVAL_MS = 5 * MINUTE_MS;
export const WEEK_MS = 7 * DAY_MS;
export const RECORDING = loadRecording('healthy-busy');
export const LEAK = loadRecording('context-leak');

const SERIES = new URL('../../recordings/healthy-busy/', import.meta.url);

/**
 * Whole `/metrics` pages of a kubelet with 70 pods, which differ as its real readings did. Where the
 * recording kept only the series that matter, their values go into the last whole page.
 */
export function metricsPages(processStartMs: number): string[] {
  return readdirSync(SERIES)
    .toSorted()
    .slice(-12)
    .map((time) => {
      const plain = new URL(`${time}/metrics.txt`, SERIES);
      const body = existsSync(plain)
        ? readFileSync(plain)
        : gunzipSync(readFileSync(new URL(`${time}/metrics.txt.gz`, SERIES)));
      const lines = body.toString().match(/^(go|process)_\w+ .*/gm) ?? [];
      return lines.reduce(withLine, RECORDING.metrics);
    })
    .map((page) => startedAt(page, processStartMs));
}

export function startedAt(page: string, processStartMs: number): string {
  return withLine(page, `process_start_time_seconds ${processStartMs / 1000}`);
}

function withLine(page: string, line: string): string {
  return page.replace(new RegExp(`^${line.split(' ')[0]} .*`, 'm'), line);
}

const AGENTS = 8;

/** The recorded summary, with some of its pods made system pods, and the runtime reported. */
export const SUMMARY = {
  node: {
    ...RECORDING.summary.node,
    systemContainers: [
      ...RECORDING.summary.node.systemContainers!,
      { name: 'runtime', memory: { workingSetBytes: 320 * MIB, rssBytes: 280 * MIB } },
    ],
  },
  pods: RECORDING.summary.pods.map((pod, at) => {
    if (at >= AGENTS) return pod;
    const memory = { workingSetBytes: 150 * MIB, rssBytes: 120 * MIB };
    return {
      ...pod,
      memory,
      podRef: { ...pod.podRef, namespace: 'kube-system', name: `agent${at}-x7k2p` },
    };
  }),
};

/** What 30 days of hourly surveys leave behind. */
export function monthOfAccounts(untilMs: number): readonly Account[] {
  const account = toAccount({ ...EMPTY_SNAPSHOT, memory: toNodeMemory(SUMMARY) })!;
  let accounts: readonly Account[] = [];
  for (let atMs = untilMs - 30 * DAY_MS; atMs < untilMs; atMs += HOUR_MS) {
    accounts = addAccount(accounts, { ...account, atMs });
  }
  return accounts;
}

export function readingsOf(processStartMs: number): Reading[] {
  return metricsPages(processStartMs).map((page) => parseMetrics(Buffer.from(page), 0)!.reading);
}

/** A kubelet that started a week before `endMs`, and doubles by then to its recorded size. */
export function growing(recorded: Reading, atMs: number, endMs: number): Reading {
  const share = 1 - (endMs - atMs) / WEEK_MS / 2;
  return {
    ...recorded,
    atMs,
    processStartMs: endMs - WEEK_MS,
    rssBytes: Math.round(share * recorded.rssBytes),
    liveHeapBytes: Math.round(share * recorded.liveHeapBytes!),
    podSyncs: Math.round(share * recorded.podSyncs!),
  };
}

/** What the sweeps of that week leave behind, up to `untilMs`. */
export function weekOfLeak(recorded: Reading, endMs: number, untilMs = endMs): readonly Reading[] {
  const length = (untilMs - endMs + WEEK_MS) / SWEEP_INTERVAL_MS;
  return downsample(
    Array.from({ length }, (_, back) =>
      growing(recorded, untilMs - back * SWEEP_INTERVAL_MS, endMs),
    ),
  );
}

/** What 30 days of sweeps over those pages leave behind. */
export function monthOfHistory(readings: readonly Reading[], untilMs: number): readonly Reading[] {
  let history: readonly Reading[] = [];
  for (let sweep = 0, atMs = untilMs - 30 * DAY_MS; atMs < untilMs; atMs += SWEEP_INTERVAL_MS) {
    history = addReading(history, { ...readings[sweep++ % readings.length]!, atMs });
  }
  return history;
}
