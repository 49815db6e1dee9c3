import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { Credentials } from '../../src/platform/kube/credentials.ts';
import { send } from '../../src/platform/system/http.ts';
import { loadKubeConfig } from '../../src/platform/kube/kubeconfig.ts';
import { labKubeconfig } from './lab.ts';

/** A way to the lab's API server that can leave the bot hanging at an exact request. */
export async function startTripwire() {
  const { kubeConfig } = loadKubeConfig(labKubeconfig(), null);
  const credentials = new Credentials(kubeConfig);
  let armed: { pattern: RegExp; passesOn: boolean; trip: () => void } | null = null;

  const server = createServer((request, response) => {
    const wire = armed?.pattern.test(`${request.method} ${request.url}`) ? armed : null;
    if (wire) armed = null;
    const relay = async () => {
      const body = await text(request);
      if (wire && !wire.passesOn) return wire.trip();
      const url = new URL(kubeConfig.getCurrentCluster()!.server + request.url);
      const headers = { 'content-type': 'application/json' };
      const answer = await send(
        url,
        { ...(await credentials.get()), method: request.method, headers },
        body || undefined,
      );
      if (wire) wire.trip();
      else response.writeHead(answer.status).end(answer.body);
    };
    relay().catch(() => response.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const folder = mkdtempSync(join(tmpdir(), 'kubelet-check-tripwire-'));
  const kubeconfig = join(folder, 'kubeconfig');
  const cluster = { server: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
  writeFileSync(
    kubeconfig,
    JSON.stringify({
      'current-context': 'lab',
      contexts: [{ name: 'lab', context: { cluster: 'lab', user: 'lab' } }],
      clusters: [{ name: 'lab', cluster }],
      users: [{ name: 'lab', user: {} }],
    }),
  );
  onTestFinished(() => {
    server.close().closeAllConnections();
    credentials.close();
    rmSync(folder, { recursive: true });
  });
  return {
    kubeconfig,
    /** Resolves at the next matching request, which is never answered. */
    at: (pattern: RegExp, passesOn: boolean) =>
      new Promise<void>((trip) => (armed = { pattern, passesOn, trip })),
  };
}
