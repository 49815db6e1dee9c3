import { setTimeout as sleep } from 'node:timers/promises';
import { loadConfigz } from './recording.ts';
import type { ReplayedNode } from './replayed-node.ts';
import { failure, forbidden, json, text, type Reply } from './reply.ts';
import { restampProfile } from './restamp-profile.ts';

const HANDSHAKE_TIMEOUT_MS = 10_000;
const NO_SUCH_PAGE = text('404 page not found\n', 404);

/** What the API server answers below `/nodes/NAME/proxy/`; null where it never would. */
export async function proxy(
  node: ReplayedNode,
  path: string,
  acceptsGzip: boolean,
): Promise<Reply | null> {
  const unreachable = (cause: string): Reply =>
    failure(503, `error trying to reach service: ${cause}`);
  switch (node.spec.failure) {
    case 'forbidden':
      return forbidden('get', 'nodes/proxy');
    case 'down':
      return unreachable(`dial tcp ${node.address}:10250: connect: connection refused`);
    case 'frozen':
      return null;
    case 'frozen-handshake':
      await sleep(HANDSHAKE_TIMEOUT_MS, undefined, { ref: false });
      return unreachable('net/http: TLS handshake timeout');
    default:
      return kubelet(node, path, acceptsGzip);
  }
}

function kubelet(node: ReplayedNode, path: string, acceptsGzip: boolean): Reply {
  if (path.startsWith('debug/pprof/')) return profile(node, path.slice('debug/pprof/'.length));
  switch (path) {
    case 'metrics': {
      if (!acceptsGzip) return text(node.metrics());
      const headers = { 'content-type': 'text/plain; version=0.0.4', 'content-encoding': 'gzip' };
      return { status: 200, headers, body: node.gzippedMetrics() };
    }
    case 'stats/summary':
      return json(node.summary());
    case 'configz':
      if (node.spec.failure === 'debugging-off') return NO_SUCH_PAGE;
      return json({ kubeletconfig: { ...loadConfigz().kubeletconfig, ...node.spec.config } });
    case 'healthz':
      return text('ok');
    default:
      return NO_SUCH_PAGE;
  }
}

function profile({ spec, recording }: ReplayedNode, name: string): Reply {
  if (spec.failure === 'profiling-off') return text('profiling endpoint is disabled.\n', 405);
  if (spec.failure === 'debugging-off') return text('Debug endpoints are disabled.\n', 405);
  if (name !== 'heap' && name !== 'goroutine') return text('Unknown profile\n', 404);
  const headers = { 'content-type': 'application/octet-stream' };
  return { status: 200, headers, body: restampProfile(recording[name], Date.now()) };
}
