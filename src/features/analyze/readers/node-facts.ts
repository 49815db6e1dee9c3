import { sortBy, uniqBy } from 'es-toolkit/array';
import type { HostMemory } from '../../../core/node/host-memory.ts';
import { toNodeInfo } from '../../../core/node/node.ts';
import type { Snapshot } from '../../../core/node/snapshot.ts';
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
    node: joined(all.map(({ node }) => node)),
    memory: last('memory'),
    requestedBytes: last('requestedBytes'),
    incidents: uniqBy(incidents, ({ kind, pod }) => `${kind} ${pod}`).slice(0, MAX_INCIDENTS),
  };
}

export function hostOf({ host, holders = [], slab = [] }: NodeFacts): HostMemory | undefined {
  const all = [...holders, ...slab].sort((a, b) => b.bytes - a.bytes);
  return all.length > 0 ? { ...host, holders: all } : host;
}

/** A saved Node or summary knows better than a paste. */
export function withFacts<T extends Omit<Snapshot, 'heap' | 'goroutines'>>(
  snapshot: T,
  facts: NodeFacts,
): T {
  const { observedAtMs, nodeName } = snapshot;
  const described = facts.node && { ...toNodeInfo({}), name: nodeName ?? '', ...facts.node };
  return {
    ...snapshot,
    host: hostOf(facts),
    node: snapshot.node ?? described ?? null,
    memory: snapshot.memory ?? facts.memory ?? null,
    // Whoever pastes a log asks about what is in it, however long ago that was.
    incidents: facts.incidents?.map((incident) => ({ ...incident, atMs: observedAtMs })),
  };
}
