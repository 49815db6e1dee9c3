import pMap from 'p-map';
import { toKubeletConfig } from '../../model/kubelet-config.ts';
import { parseMetrics } from '../../model/kubelet-metrics.ts';
import { toNodeMemory } from '../../model/node-memory.ts';
import type { NodeInfo } from '../../model/node.ts';
import { toPodIncidents } from '../../model/pod-incidents.ts';
import { attempt, ProblemError, problemOf } from '../../model/problem.ts';
import type { Profile } from '../../model/profile.ts';
import type { Reading } from '../../model/reading.ts';
import type { Gap, SnapshotPart } from '../../model/snapshot.ts';
import { parseJson } from '../../model/text.ts';
import { MIB } from '../../model/units.ts';
import type { Clock } from '../../services/ports/clock.ts';
import type { Measurement, Source, Survey } from '../../services/ports/cluster.ts';
import { type Api, apiPath } from './api.ts';
import { kubeletProblem } from './kubelet-failures.ts';

/** The only paths that the bot ever asks of a kubelet. */
const PATHS = {
  metrics: 'metrics',
  heap: 'debug/pprof/heap',
  goroutine: 'debug/pprof/goroutine',
  summary: 'stats/summary?only_cpu_and_memory=true',
  configz: 'configz',
  pods: 'pods',
} as const;

type Part = keyof typeof PATHS;

/** Each is far above what a kubelet writes. JSON takes many times its size once it is parsed. */
const MAX_BYTES: Readonly<Record<Part, number>> = {
  metrics: 16 * MIB,
  heap: 4 * MIB,
  goroutine: 4 * MIB,
  summary: 4 * MIB,
  configz: MIB,
  pods: 8 * MIB,
};

export interface ProxyParts {
  readonly clock: Clock;
  readonly decodeProfile: (bytes: Uint8Array) => Promise<Profile>;
}

/** Reads kubelets through the API server's node proxy. */
export function proxySource(api: Api, concurrency: number, parts: ProxyParts): Source {
  const { clock, decodeProfile } = parts;
  async function fetchPart({ name }: NodeInfo, part: Part): Promise<Buffer> {
    try {
      const path = apiPath`/api/v1/nodes/${name}/proxy/` + PATHS[part];
      return await api.bytes({ path, maxBytes: MAX_BYTES[part] });
    } catch (error) {
      throw new ProblemError(kubeletProblem(error, name));
    }
  }

  const toReading = (body: Buffer): Reading =>
    parseMetrics(body, clock.nowMs())?.reading ?? unreadable('metrics');
  const reading = async (node: NodeInfo): Promise<Reading> =>
    toReading(await fetchPart(node, 'metrics'));

  async function measure(node: NodeInfo): Promise<Measurement> {
    const raw: Partial<Record<SnapshotPart, Buffer>> = {};
    const gaps: Gap[] = [];
    async function read<T>(
      part: Part,
      decode: (body: Buffer) => Promise<T> | T,
    ): Promise<T | null> {
      try {
        const body = await fetchPart(node, part);
        // Pods have secrets in their environments, and `raw` is saved and shared.
        if (part !== 'pods') raw[part] = body;
        return await decode(body);
      } catch (error) {
        gaps.push({ part, problem: problemOf(error) });
        return null;
      }
    }
    const [metrics, heap, goroutines, memory, config, incidents] = await Promise.all([
      read('metrics', toReading),
      read('heap', decodeProfile),
      read('goroutine', decodeProfile),
      read('summary', (body) => toNodeMemory(jsonOf(body)) ?? unreadable('summary')),
      read('configz', (body) => toKubeletConfig(jsonOf(body)) ?? unreadable('configz')),
      read('pods', (body) => toPodIncidents(jsonOf(body)) ?? unreadable('pods')),
    ]);
    const order = Object.keys(PATHS);
    return {
      parts: {
        reading: metrics,
        heap,
        goroutines,
        memory,
        config,
        incidents: incidents ?? undefined,
      },
      gaps: gaps.toSorted((a, b) => order.indexOf(a.part) - order.indexOf(b.part)),
      raw,
    };
  }

  async function survey(node: NodeInfo, { withPods }: { withPods: boolean }): Promise<Survey> {
    const jsonAt = (part: Part): Promise<unknown> => fetchPart(node, part).then(jsonOf, () => null);
    const [summary, pods] = await Promise.all([
      jsonAt('summary'),
      withPods ? jsonAt('pods') : null,
    ]);
    return { memory: toNodeMemory(summary), incidents: toPodIncidents(pods) ?? undefined };
  }

  return {
    lagMs: 0,
    measure,
    survey,
    reading,
    async readings(nodes, each, signal) {
      const visit = async (node: NodeInfo): Promise<void> => {
        if (!signal?.aborted) await each(node, await attempt(reading(node)));
      };
      await pMap(nodes, visit, { concurrency });
    },
    history: () => Promise.resolve([]),
    config: async (node) => toKubeletConfig(jsonOf(await fetchPart(node, 'configz'))),
  };
}

function jsonOf(body: Buffer): unknown {
  return parseJson(body.toString());
}

function unreadable(part: Part): never {
  throw new ProblemError({
    code: 'unreadable-answer',
    cause: `The answer from \`${PATHS[part]}\` lacks what a kubelet's has.`,
    next: 'Check that the node runs a real kubelet: virtual nodes do not.',
  });
}
