import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Reading } from '../../src/core/node/reading.ts';
import { freePort } from './free-port.ts';
import { findProgram } from './programs.ts';

export const HAS_PROMETHEUS = !!findProgram('prometheus') && !!findProgram('promtool');

export type TestPrometheus = Awaited<ReturnType<typeof startPrometheus>>;

export interface StoredSeries {
  metric: string;
  labels: Record<string, string>;
  samples: [atMs: number, value: number][];
}

/** A real server on a free port of loopback, with `stored` loaded by promtool. */
export async function startPrometheus({
  stored = [] as StoredSeries[],
  scrapeConfigs = [] as object[],
  remoteReads = [] as object[],
  args = [] as string[],
  /** Alerting rules, which are evaluated every second, and where their alerts go. */
  alerting = undefined as { rules: object[]; alertmanager: string } | undefined,
}) {
  const folder = mkdtempSync(join(tmpdir(), 'kubelet-check-prometheus-'));
  const [data, config, input] = ['data', 'config.yml', 'input.txt'].map((n) => join(folder, n));
  const groups = [{ name: 'test', interval: '1s', rules: alerting?.rules ?? [] }];
  writeFileSync(join(folder, 'rules.yml'), JSON.stringify({ groups }));
  const alerts = alerting && {
    rule_files: ['rules.yml'],
    alerting: { alertmanagers: [{ static_configs: [{ targets: [alerting.alertmanager] }] }] },
  };
  writeFileSync(
    config,
    JSON.stringify({ scrape_configs: scrapeConfigs, remote_read: remoteReads, ...alerts }),
  );
  if (stored.length > 0) {
    writeFileSync(input, toOpenMetrics(stored));
    // promtool reads its whole input again for each block, of two hours by default.
    const load = ['tsdb', 'create-blocks-from', '--max-block-duration=1000h', 'openmetrics'];
    await promisify(execFile)(findProgram('promtool')!, [...load, input, data]);
  }
  const address = `127.0.0.1:${await freePort()}`;
  const server = spawn(findProgram('prometheus')!, [
    `--config.file=${config}`,
    `--storage.tsdb.path=${data}`,
    '--storage.tsdb.retention.time=10y',
    `--web.listen-address=${address}`,
    ...args,
  ]);
  const kill = () => server.kill('SIGKILL');
  process.once('exit', kill);
  let output = '';
  await new Promise<void>((resolve, reject) => {
    server.stderr.on('data', (chunk) => {
      output += chunk;
      if (output.includes('Server is ready')) resolve();
    });
    server.once('error', reject);
    server.once('exit', () => reject(new Error(`Prometheus did not start:\n${output}`)));
  });
  return {
    url: `http://${address}`,
    stop: async () => {
      process.off('exit', kill);
      if (kill()) await once(server, 'exit');
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

/** What kube-prometheus-stack would have stored of these readings. A null is a dropped series. */
export function kubeletSeries(node: string, readings: readonly Reading[], more = {}) {
  const of = (metric: string, pick: (reading: Reading) => number | null, own = {}) => ({
    metric,
    labels: { job: 'kubelet', metrics_path: '/metrics', node, ...more, ...own },
    samples: readings.flatMap((reading) => {
      const value = pick(reading);
      return value === null ? [] : [[reading.atMs, value] as [number, number]];
    }),
  });
  const syncs = 'kubelet_pod_worker_duration_seconds_count';
  return [
    of('process_resident_memory_bytes', (r) => r.rssBytes),
    of('process_start_time_seconds', (r) => r.processStartMs && r.processStartMs / 1000),
    of('go_gc_heap_live_bytes', (r) => r.liveHeapBytes),
    of('go_memstats_stack_inuse_bytes', (r) => r.stackBytes),
    of('go_goroutines', (r) => r.goroutines),
    of('process_open_fds', (r) => r.openFds),
    of('kubelet_running_pods', (r) => r.pods),
    of('kubelet_running_containers', (r) => r.containers, { container_state: 'running' }),
    of('kubelet_running_containers', (r) => r.containers && 3, { container_state: 'exited' }),
    of(syncs, (r) => r.podSyncs && 1, { operation_type: 'create' }),
    of(syncs, (r) => r.podSyncs && r.podSyncs - 1, { operation_type: 'sync' }),
  ] satisfies StoredSeries[];
}

function toOpenMetrics(stored: StoredSeries[]) {
  const lines = stored.flatMap(({ metric, labels, samples }) => {
    const pairs = Object.entries(labels).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
    return samples.map(([atMs, value]) => `${metric}{${pairs.join()}} ${value} ${atMs / 1000}\n`);
  });
  return `${lines.join('')}# EOF\n`;
}
