import { isNotNil } from 'es-toolkit/predicate';
import * as z from 'zod';
import type { Reading } from '../node/reading.ts';
import { SignalSchema } from '../node/symptom.ts';
import { SharedLeakSchema } from './cohort/shared-leak.ts';
import type { ComponentSpec, Signal } from './components/spec.ts';
import { ceilingOf, loadOf, READ, signalsOf } from './signals.ts';
import { median } from './statistics.ts';

const PeerSchema = z.object({
  name: z.string(),
  load: z.number(),
  values: z.partialRecord(SignalSchema, z.number().nullable()),
});
type Peer = z.infer<typeof PeerSchema>;

/** A cross-section of one component in a cluster, from the emptiest to the fullest. */
export const PeersSchema = z.object({
  sample: z.array(PeerSchema).readonly(),
  /** The leaks that the cluster shows as a whole. */
  leaks: z.array(SharedLeakSchema).readonly().optional(),
});
export type Peers = Readonly<z.infer<typeof PeersSchema>>;

const SAMPLE_SIZE = 48;
const NEIGHBOURS = 9;

export function summarisePeers(
  spec: ComponentSpec,
  nodes: readonly { readonly name: string; readonly reading: Reading }[],
): Peers {
  const signals = signalsOf(spec);
  const ranked = nodes
    .flatMap(({ name, reading }) => {
      const load = loadOf(spec, reading);
      // A process that is too large itself would make the others look normal.
      const isOversized = signals.some(
        (signal) => (READ[signal.name](reading) ?? 0) > ceilingOf(signal, load),
      );
      return load === null || isOversized ? [] : [{ name, reading, load }];
    })
    .sort((a, b) => a.load - b.load || a.reading.rssBytes - b.reading.rssBytes);
  // The middle of each stride, so that the extremes weigh no more than in the cluster.
  const stride = Math.max(1, ranked.length / SAMPLE_SIZE);
  const sample = Array.from({ length: Math.min(ranked.length, SAMPLE_SIZE) }, (_, at) => at)
    .flatMap((at) => ranked[Math.floor((at + 0.5) * stride)] ?? [])
    .map(({ name, reading, load }) => ({
      name,
      load,
      values: Object.fromEntries(
        signals.map((signal) => [signal.name, READ[signal.name](reading)]),
      ),
    }));
  return { sample };
}

/** The peers whose load is nearest to one's own. */
export interface Neighbours {
  readonly load: number;
  readonly peers: readonly Peer[];
  /** The emptiest third of all peers, and the fullest. */
  readonly ends: readonly [readonly Peer[], readonly Peer[]];
}

export function neighboursOf({ sample }: Peers, name: string | null, load: number): Neighbours {
  const distance = (peer: Peer): number => Math.abs(peer.load - load);
  const others = sample.filter((peer) => peer.name !== name);
  const byLoad = others.toSorted((a, b) => a.load - b.load);
  const third = Math.floor(others.length / 3);
  const nearest = others.sort((a, b) => distance(a) - distance(b));
  // Ties are all kept: the sample is ordered by RSS within a load, and a cut would take the lowest.
  const edge = nearest[NEIGHBOURS - 1];
  return {
    load,
    ends: [byLoad.slice(0, third), byLoad.slice(others.length - third)],
    peers: edge ? nearest.filter((peer) => distance(peer) <= distance(edge)) : nearest,
  };
}

/** The median RSS of those with about as many pods; null if there are none. */
export function typicalRssBytes({ load, peers }: Neighbours): number | null {
  const sizes = peers
    .filter((peer) => Math.abs(peer.load - load) <= Math.max(10, load / 3))
    .flatMap(({ values }) => values.rss ?? []);
  return sizes.length > 0 ? Math.round(median(sizes)) : null;
}

/** What the neighbours would have with one's own pods, by default at most; null if they are too few to say. */
export function peerLevel(
  { load, peers }: Neighbours,
  signal: Signal,
  podCost = signal.perPod,
): number | null {
  const levels = peers.flatMap((peer) => {
    const value = peer.values[signal.name] ?? null;
    return value === null ? [] : value + podCost * Math.max(0, load - peer.load);
  });
  return levels.length >= 2 ? median(levels) : null;
}

/** Peers tell what a pod costs only if the fuller ones have this many more. */
const TELLING_PODS = 20;

/** What a pod costs the peers, by Tukey's resistant line; null if they cannot tell. */
export function podCostAmong({ ends }: Neighbours, signal: Signal): number | null {
  const gap = (of: (peer: Peer) => number | null | undefined): number => {
    const [low = 0, high = 0] = ends.map((end) => median(end.map(of).filter(isNotNil)));
    return high - low;
  };
  const pods = gap(({ load }) => load);
  const cost = gap(({ values }) => values[signal.name]) / pods;
  const isTold = ends[0].length >= NEIGHBOURS / 3 && pods >= TELLING_PODS && cost > 0;
  return isTold ? Math.min(cost, signal.perPod) : null;
}
