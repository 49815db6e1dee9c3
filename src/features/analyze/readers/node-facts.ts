import { sortBy, uniqBy } from 'es-toolkit/array';
import type { FileNote } from '../../../core/node/file-note.ts';
import type { HostMemory } from '../../../core/node/host-memory.ts';
import { type NodeInfo, toNodeInfo } from '../../../core/node/node.ts';
import { parseQuantity } from '../../../core/node/quantity.ts';
import { hasDate } from './clock.ts';
import type { NodeFacts } from './form.ts';

const MAX_CACHES = 5;
const MAX_INCIDENTS = 100;

/** For facts of one node. The later stands, but of figures without times, those of the fullest. */
export function mergeFacts(all: readonly NodeFacts[]): NodeFacts {
  const last = <K extends keyof NodeFacts>(key: K): NodeFacts[K] =>
    all.findLast((facts) => facts[key] !== undefined)?.[key];
  const joined = <T>(parts: readonly (T | undefined)[]): T | undefined =>
    parts.reduce((a, b) => (b ? { ...a, ...b } : a), undefined);
  const readings = sortBy(
    all.filter(({ host }) => host),
    [
      ({ atMs }) => atMs ?? 0,
      ({ host }) => -(host?.availableBytes ?? Infinity) / (host?.totalBytes ?? 1),
    ],
  );
  const caches = uniqBy(all.flatMap(({ slab = [] }) => slab).reverse(), ({ name }) => name);
  const incidents = all.flatMap((facts) => facts.incidents ?? []).reverse();
  return {
    atMs: all.findLast(({ atMs = 0 }) => hasDate(atMs))?.atMs,
    host: joined(readings.map(({ host }) => host)),
    holders: last('holders'),
    slab: caches.sort((a, b) => b.bytes - a.bytes).slice(0, MAX_CACHES),
    described: joined(all.map(({ described }) => described)),
    memory: last('memory'),
    incidents: uniqBy(incidents, ({ kind, pod }) => `${kind} ${pod}`)
      .slice(0, MAX_INCIDENTS)
      .reverse(),
  };
}

export function hostOf({ host, holders = [], slab = [] }: NodeFacts): HostMemory | undefined {
  const all = [...holders, ...slab].sort((a, b) => b.bytes - a.bytes);
  return all.length > 0 ? { ...host, holders: all } : host;
}

export function nodeOf({ described }: NodeFacts): NodeInfo | null {
  if (!described) return null;
  const { memory = '', message, ...fields } = described;
  const conditions = Object.entries(fields).map(([type, status = '']) => ({
    type,
    status,
    message,
  }));
  return toNodeInfo({ status: { conditions, capacity: { memory }, nodeInfo: fields as never } });
}

/** Worth a word where a node is under pressure though most of it is promised to nobody. */
export function requestsIn({
  described: { requested, memory, MemoryPressure } = {},
}: NodeFacts): FileNote[] {
  const [bytes, capacityBytes] = [parseQuantity(requested), parseQuantity(memory)];
  return MemoryPressure === 'True' && bytes !== null && capacityBytes && bytes < capacityBytes / 2
    ? [{ kind: 'requested', bytes, capacityBytes }]
    : [];
}
