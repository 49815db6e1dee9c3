import pMap from 'p-map';
import type { HostMemory } from '../../core/node/host-memory.ts';
import { toKubeletConfig } from '../../core/node/kubelet-config.ts';
import { nodeNameIn, parseMetrics, tmpfsBytesIn } from '../../core/node/kubelet-metrics.ts';
import { mayBeFullOfFiles, type NodeMemory, toNodeMemory } from '../../core/node/node-memory.ts';
import type { NodeAddress } from '../../core/node/node.ts';
import { toPodList } from '../../core/node/pod-list.ts';
import { attempt, type Problem, ProblemError, problemOf } from '../../core/node/problem.ts';
import type { Profile } from '../../core/node/profile.ts';
import type { Reading } from '../../core/node/reading.ts';
import type { Gap, SnapshotPart } from '../../core/node/snapshot.ts';
import { parseJson } from '../../core/node/text.ts';
import { MIB } from '../../core/node/units.ts';
import type { Clock } from '../system/clock.ts';
import { consume } from '../system/http.ts';
import type { Fetched, Look, Source, Survey } from './cluster.ts';
import { UNNAMED_KUBELET, wrongKubelet } from './kubelet-failures.ts';

/** The only paths that the bot ever asks of a kubelet. */
const PATHS = {
  metrics: 'metrics',
  heap: 'debug/pprof/heap',
  goroutine: 'debug/pprof/goroutine',
  summary: 'stats/summary?only_cpu_and_memory=true',
  configz: 'configz',
  pods: 'pods',
  cadvisor: 'metrics/cadvisor',
} as const;

type Part = keyof typeof PATHS;

const PROXY_ONLY: readonly Part[] = ['heap', 'goroutine'];

/** Each is far above what a kubelet writes. JSON takes many times its size once it is parsed. */
const MAX_BYTES: Readonly<Record<Part, number>> = {
  metrics: 16 * MIB,
  heap: 4 * MIB,
  goroutine: 4 * MIB,
  summary: 4 * MIB,
  configz: MIB,
  pods: 8 * MIB,
  cadvisor: 32 * MIB,
};

/** Reaches a kubelet's port: through the API server, or direct. */
export interface KubeletClient {
  /** Throws a `ProblemError`. */
  get(node: NodeAddress, path: string, maxBytes: number): Promise<Buffer>;
  /** Set where only `nodes/proxy` would open profiles, which are then not asked for. */
  readonly noProfiles?: Problem;
  /** Set where only an address leads to the kubelet, so that what answers must say whose it is. */
  readonly needsName?: boolean;
}

export interface SourceParts {
  readonly clock: Clock;
  readonly decodeProfile: (bytes: Uint8Array) => Promise<Profile>;
}

export function kubeletSource(
  client: KubeletClient,
  concurrency: number,
  parts: SourceParts,
): Source {
  const { clock, decodeProfile } = parts;
  const fetchPart = (node: NodeAddress, part: Part): Promise<Buffer> =>
    client.get(node, PATHS[part], MAX_BYTES[part]);
  const isOpen = (part: Part): boolean => !client.noProfiles || !PROXY_ONLY.includes(part);

  const toReading = (body: Buffer): Reading =>
    parseMetrics(body, clock.nowMs())?.reading ?? unreadable('metrics');
  const jsonAt = (node: NodeAddress, part: Part, parse = jsonOf): Promise<unknown> =>
    fetchPart(node, part).then(
      (body) => consume(body, parse),
      () => null,
    );

  /** A dead node's address can pass to another node, whose kubelet then answers in its place. */
  function doubtAbout(node: NodeAddress, ...names: (string | null)[]): Problem | null {
    const other = names.find((name) => name !== null && name !== node.name);
    if (other) return wrongKubelet(node.name, other);
    return client.needsName && !names.includes(node.name) ? UNNAMED_KUBELET : null;
  }

  async function reading(node: NodeAddress): Promise<Reading> {
    const { read, name } = consume(await fetchPart(node, 'metrics'), (body) => ({
      read: toReading(body),
      name: nodeNameIn(body),
    }));
    const asksAgain = name === null && client.needsName;
    const doubt = doubtAbout(node, asksAgain ? nameInSummary(await jsonAt(node, 'summary')) : name);
    if (doubt) throw new ProblemError(doubt);
    return read;
  }

  /** cAdvisor's page is large, so it is read only where tmpfs could be much of a full node. */
  async function hostOf(
    node: NodeAddress,
    memory: NodeMemory | null,
  ): Promise<HostMemory | undefined> {
    if (!memory || !mayBeFullOfFiles(memory)) return undefined;
    const tmpfsBytes = await fetchPart(node, 'cadvisor').then(tmpfsBytesIn, () => null);
    return tmpfsBytes === null ? undefined : { tmpfsBytes };
  }

  async function measure(node: NodeAddress): Promise<Fetched> {
    const raw: Partial<Record<SnapshotPart, Buffer>> = {};
    const gaps: Gap[] = client.noProfiles ? [{ part: 'heap', problem: client.noProfiles }] : [];
    async function read<T>(
      part: Exclude<Part, 'cadvisor'>,
      decode: (body: Buffer) => Promise<T> | T,
    ): Promise<T | null> {
      if (!isOpen(part)) return null;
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
    const names: (string | null)[] = [];
    const [metrics, heap, goroutines, memory, config, pods] = await Promise.all([
      read('metrics', (body) => {
        names.push(nodeNameIn(body));
        return toReading(body);
      }),
      read('heap', decodeProfile),
      read('goroutine', decodeProfile),
      read('summary', (body) => {
        const json = jsonOf(body);
        names.push(nameInSummary(json));
        return toNodeMemory(json) ?? unreadable('summary');
      }),
      read('configz', (body) => toKubeletConfig(jsonOf(body)) ?? unreadable('configz')),
      read('pods', (body) => toPodList(jsonOf(body)) ?? unreadable('pods')),
    ]);
    const doubt = doubtAbout(node, ...names);
    if (doubt) {
      // That a kubelet gave no name is no news where it gave no metrics either.
      const failure = doubt === UNNAMED_KUBELET && gaps.find(({ part }) => part === 'metrics');
      return { parts: NO_PARTS, gaps: [failure || { part: 'metrics', problem: doubt }], raw: {} };
    }
    const order = Object.keys(PATHS);
    return {
      parts: {
        reading: metrics,
        heap,
        goroutines,
        memory,
        config,
        ...pods,
        host: await hostOf(node, memory),
      },
      gaps: gaps.toSorted((a, b) => order.indexOf(a.part) - order.indexOf(b.part)),
      raw,
    };
  }

  async function survey(node: NodeAddress, look: Look): Promise<Survey> {
    const withPods = look === 'close';
    const [summary, pods, config] = await Promise.all([
      jsonAt(node, 'summary', look === 'glance' ? summaryBeforePods : jsonOf),
      withPods ? jsonAt(node, 'pods') : null,
      withPods ? jsonAt(node, 'configz') : null,
    ]);
    if (doubtAbout(node, nameInSummary(summary))) return { memory: null };
    const memory = toNodeMemory(summary);
    if (!withPods) return { memory };
    return {
      memory,
      ...toPodList(pods),
      config: toKubeletConfig(config),
      host: await hostOf(node, memory),
    };
  }

  return {
    lagMs: 0,
    measure,
    survey,
    reading,
    async readings(nodes, each, signal) {
      const visit = async (node: NodeAddress): Promise<void> => {
        if (!signal?.aborted) each(node, await attempt(reading(node)));
      };
      await pMap(nodes, visit, { concurrency });
    },
    history: () => Promise.resolve({ readings: [] }),
    async config(node) {
      // The configuration names no node.
      if (client.needsName) await reading(node);
      return toKubeletConfig(jsonOf(await fetchPart(node, 'configz')));
    },
  };
}

const NO_PARTS = { reading: null, heap: null, goroutines: null, memory: null, config: null };

function nameInSummary(json: unknown): string | null {
  const name = (json as { node?: { nodeName?: unknown } } | null)?.node?.nodeName;
  return typeof name === 'string' && name !== '' ? name : null;
}

function jsonOf(body: Buffer): unknown {
  return parseJson(body.toString());
}

/** The pods come last, and are nearly all that there is to parse. */
function summaryBeforePods(body: Buffer): unknown {
  const end = body.indexOf('"pods":');
  return end === -1 ? jsonOf(body) : parseJson(`${body.toString('utf8', 0, end)}"pods":[]}`);
}

function unreadable(part: Part): never {
  throw new ProblemError({
    code: 'unreadable-answer',
    cause: `The answer from \`${PATHS[part]}\` lacks what a kubelet's has.`,
    next: 'Check that the node runs a real kubelet: virtual nodes do not.',
  });
}
