import pMap from 'p-map';
import type { Clock } from '../clock.ts';
import { ProblemError, attempt, problemOf } from '../problem.ts';
import { decodeWithoutBlocking } from '../worker/off-thread.ts';
import { type Api, apiPath } from './api.ts';
import type { KubeletSource, Measurement } from './cluster.ts';
import { toKubeletConfig } from './kubelet-config.ts';
import { kubeletProblem } from './kubelet-failures.ts';
import { parseMetrics } from './metrics.ts';
import type { NodeInfo } from './node.ts';
import { toNodeMemory } from './node-memory.ts';
import type { Reading } from './reading.ts';
import type { Gap } from './snapshot.ts';

/** The only paths that the bot ever asks of a kubelet. */
const PATHS = {
  metrics: 'metrics',
  heap: 'debug/pprof/heap',
  goroutine: 'debug/pprof/goroutine',
  summary: 'stats/summary?only_cpu_and_memory=true',
  configz: 'configz',
} as const;

type Part = keyof typeof PATHS;

/** Reads kubelets through the API server's node proxy. */
export function proxySource(api: Api, concurrency: number, clock: Clock): KubeletSource {
  async function fetchPart({ name }: NodeInfo, part: Part): Promise<Buffer> {
    try {
      return await api.bytes({ path: apiPath`/api/v1/nodes/${name}/proxy/` + PATHS[part] });
    } catch (error) {
      throw new ProblemError(kubeletProblem(error, name));
    }
  }

  const toReading = (body: Buffer): Reading =>
    parseMetrics(body, clock.nowMs())?.reading ?? unreadable('metrics');
  const reading = async (node: NodeInfo): Promise<Reading> =>
    toReading(await fetchPart(node, 'metrics'));

  async function measure(node: NodeInfo): Promise<Measurement> {
    const raw: Partial<Record<Part, Buffer>> = {};
    const gaps: Gap[] = [];
    async function read<T>(
      part: Part,
      decode: (body: Buffer) => Promise<T> | T,
    ): Promise<T | null> {
      try {
        const body = await fetchPart(node, part);
        raw[part] = body;
        return await decode(body);
      } catch (error) {
        gaps.push({ part, problem: problemOf(error) });
        return null;
      }
    }
    const [metrics, heap, goroutines, memory, config] = await Promise.all([
      read('metrics', toReading),
      read('heap', decodeWithoutBlocking),
      read('goroutine', decodeWithoutBlocking),
      read('summary', (body) => toNodeMemory(parseJson(body)) ?? unreadable('summary')),
      read('configz', (body) => toKubeletConfig(parseJson(body)) ?? unreadable('configz')),
    ]);
    const order = Object.keys(PATHS);
    return {
      parts: { reading: metrics, heap, goroutines, memory, config },
      gaps: gaps.toSorted((a, b) => order.indexOf(a.part) - order.indexOf(b.part)),
      raw,
    };
  }

  return {
    lagMs: 0,
    measure,
    reading,
    async readings(nodes, each, signal) {
      const visit = async (node: NodeInfo): Promise<void> => {
        if (!signal?.aborted) await each(node, await attempt(reading(node)));
      };
      await pMap(nodes, visit, { concurrency });
    },
    history: () => Promise.resolve([]),
    config: async (node) => toKubeletConfig(parseJson(await fetchPart(node, 'configz'))),
  };
}

function parseJson(body: Buffer): unknown {
  try {
    return JSON.parse(body.toString());
  } catch {
    return null;
  }
}

function unreadable(part: Part): never {
  throw new ProblemError({
    code: 'unreadable-answer',
    cause: `The answer from \`${PATHS[part]}\` lacks what a kubelet's has.`,
    next: 'Check that the node runs a real kubelet: virtual nodes do not.',
  });
}
