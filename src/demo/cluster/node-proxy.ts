import { workloadPods } from './objects.ts';
import { loadConfigz } from './recording.ts';
import type { ReplayedNode } from './replayed-node.ts';
import { failure, json, type Reply, text } from './reply.ts';
import { restampProfile } from './restamp-profile.ts';

export const NO_SUCH_PAGE = text('404 page not found\n', 404);

/** What the API server answers below `/nodes/NAME/proxy/`. */
export function proxy(node: ReplayedNode, path: string, acceptsGzip: boolean): Reply {
  if (node.spec.failure === 'down') {
    const cause = `dial tcp ${node.address}:10250: connect: connection refused`;
    return failure(503, `error trying to reach service: ${cause}`);
  }
  if (path.startsWith('debug/pprof/')) return profile(node, path.slice('debug/pprof/'.length));
  switch (path) {
    case 'metrics': {
      if (!acceptsGzip) return text(node.metrics());
      const headers = { 'content-type': 'text/plain; version=0.0.4', 'content-encoding': 'gzip' };
      return { status: 200, headers, body: node.gzippedMetrics() };
    }
    case 'metrics/cadvisor':
      return node.whole ? text(node.whole.cadvisor) : NO_SUCH_PAGE;
    case 'stats/summary':
      return json(node.summary());
    case 'pods':
      return json({
        kind: 'PodList',
        apiVersion: 'v1',
        items: node.whole?.kubeletPods ?? workloadPods(node),
      });
    case 'configz': {
      const recorded = node.whole?.config ?? loadConfigz().kubeletconfig;
      return json({ kubeletconfig: { ...recorded, ...node.spec.config } });
    }
    default:
      return NO_SUCH_PAGE;
  }
}

function profile({ spec, recording, clock }: ReplayedNode, name: string): Reply {
  if (spec.failure === 'profiling-off') return text('profiling endpoint is disabled.\n', 405);

  if (name !== 'heap' && name !== 'goroutine') return text('Unknown profile\n', 404);
  const headers = { 'content-type': 'application/octet-stream' };
  return { status: 200, headers, body: restampProfile(recording[name], clock.nowMs()) };
}
