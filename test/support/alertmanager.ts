import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePort } from './free-port.ts';
import { findProgram } from './programs.ts';

export const HAS_ALERTMANAGER = !!findProgram('alertmanager');

export type TestAlertmanager = Awaited<ReturnType<typeof startAlertmanager>>;

/** A real server on a free port of loopback, with clustering off. By default it notifies nobody. */
export async function startAlertmanager(
  config: object = { route: { receiver: 'nobody' }, receivers: [{ name: 'nobody' }] },
) {
  const folder = mkdtempSync(join(tmpdir(), 'kubelet-check-alertmanager-'));
  writeFileSync(join(folder, 'config.yml'), JSON.stringify(config));
  const address = `127.0.0.1:${await freePort()}`;
  const server = spawn(findProgram('alertmanager')!, [
    `--config.file=${join(folder, 'config.yml')}`,
    `--storage.path=${folder}`,
    `--web.listen-address=${address}`,
    '--cluster.listen-address=',
  ]);
  const kill = () => server.kill('SIGKILL');
  process.once('exit', kill);
  let output = '';
  await new Promise<void>((resolve, reject) => {
    server.stderr.on('data', (chunk) => {
      output += chunk;
      if (output.includes('Listening on')) resolve();
    });
    server.once('error', reject);
    server.once('exit', () => reject(new Error(`Alertmanager did not start:\n${output}`)));
  });

  const url = `http://${address}`;
  async function post(path: string, body: unknown) {
    const response = await fetch(`${url}/api/v2/${path}`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(body),
    });
    const answer = await response.text();
    if (!response.ok) throw new Error(`Alertmanager answered ${response.status}: ${answer}`);
  }
  const inMs = (ms: number) => new Date(Date.now() + ms).toISOString();
  type Labels = Record<string, string>;

  return {
    url,
    address,
    /** Each alert fires for five minutes, unless it is resolved first. */
    fire: (...alerts: Labels[]) =>
      post(
        'alerts',
        alerts.map((labels) => ({ labels })),
      ),
    resolve: (...alerts: Labels[]) =>
      post(
        'alerts',
        alerts.map((labels) => ({ labels, endsAt: inMs(0) })),
      ),
    silence: (labels: Labels) =>
      post('silences', {
        matchers: Object.entries(labels).map(([name, value]) => ({ name, value, isRegex: false })),
        startsAt: inMs(0),
        endsAt: inMs(3_600_000),
        createdBy: 'test',
        comment: 'test',
      }),
    stop: async () => {
      process.off('exit', kill);
      if (kill()) await once(server, 'exit');
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
