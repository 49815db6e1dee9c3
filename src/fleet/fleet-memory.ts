import { setImmediate as yieldTurn } from 'node:timers/promises';
import type { Recall, Recalled } from '../check/checker.ts';
import type { Cluster } from '../cluster/cluster.ts';
import type { NodeInfo } from '../cluster/node.ts';
import type { Reading } from '../cluster/reading.ts';
import type { Baseline } from '../diagnosis/baseline.ts';
import type { Diagnosis } from '../diagnosis/diagnosis.ts';
import { addReading } from '../diagnosis/history.ts';
import type { Peers } from '../diagnosis/peers.ts';
import { Records } from '../store/records.ts';
import type { Store } from '../store/store.ts';
import { DAY_MS } from '../units.ts';
import type { Finding } from './carry-over.ts';
import { groupBy } from './group-by.ts';
import type { Headroom } from './headroom.ts';
import { type PackedReading, pack, unpack } from './packed-reading.ts';
import type { SweepSummary } from './sweep-summary.ts';
import type { Roster, Tracked } from './tracked.ts';

const DEPARTED_KEPT_MS = 7 * DAY_MS;
const KEPT_MS = 30 * DAY_MS;

/** Part of the stored format: a node's shard follows from its name. */
const SHARDS = Array.from({ length: 32 }, (_, shard) => shard);

/** The bulky part of what is known of a node, read and written only when it is judged. */
export interface Dossier {
  readonly uid: string;
  readonly history: readonly PackedReading[];
  readonly baseline: Baseline | null;
  readonly headroom: Headroom | null;
  readonly finding: Finding | null;
  readonly leftAtMs: number | null;
}

type Identity = Pick<NodeInfo, 'name' | 'uid'>;

/** What sweeps have learnt, in the store. Nothing is cached, so every replica knows the same. */
export class FleetMemory implements Recall {
  readonly #shards: Records<readonly Tracked[]>;
  readonly #dossiers: Records<Dossier>;
  readonly #departed: Records<Dossier>;
  readonly #peers: Records<Peers | null>;
  readonly #summaries: Records<SweepSummary>;

  constructor(store: Store) {
    this.#shards = new Records(store, 'roster', KEPT_MS);
    this.#dossiers = new Records(store, 'node', KEPT_MS);
    this.#departed = new Records(store, 'node', DEPARTED_KEPT_MS);
    this.#peers = new Records(store, 'peers', DAY_MS);
    this.#summaries = new Records(store, 'sweep', KEPT_MS);
  }

  async recall({ name: cluster }: Pick<Cluster, 'name'>, node: Identity): Promise<Recalled> {
    const [dossier, tracked, peers] = await Promise.all([
      this.dossier(cluster, node),
      this.#tracked(cluster, node.name),
      this.#peers.get(cluster),
    ]);
    const pending = tracked?.uid === node.uid ? tracked.pending : [];
    return { history: historyOf(dossier, pending), baseline: dossier.baseline, peers };
  }

  /** The last diagnosis of a node that has left its cluster within the last week. */
  async lastKnown(
    cluster: Pick<Cluster, 'name'>,
    nodeName: string,
  ): Promise<{ diagnosis: Diagnosis; leftAtMs: number } | null> {
    const dossier = await this.#dossiers.get(`${cluster.name}/${nodeName}`);
    if (!dossier?.finding) return null;
    // No sweep may have missed it yet.
    const leftAtMs = dossier.leftAtMs ?? (await this.#tracked(cluster.name, nodeName))?.triedAtMs;
    return leftAtMs === undefined ? null : { diagnosis: dossier.finding.diagnosis, leftAtMs };
  }

  /** Null before the first sweep of the cluster. */
  lastSweep(cluster: string): Promise<SweepSummary | null> {
    return this.#summaries.get(cluster);
  }

  /** Adds readings from before the bot ran, oldest first. */
  async seed(cluster: string, node: Identity, readings: readonly Reading[]): Promise<void> {
    const dossier = await this.dossier(cluster, node);
    const history = historyOf(dossier, readings.map(pack)).map(pack);
    await this.saveDossier(cluster, node.name, { ...dossier, history });
  }

  async knows(cluster: string, nodeName: string): Promise<boolean> {
    return (await this.#tracked(cluster, nodeName)) !== undefined;
  }

  async diagnoses(cluster: string, nodeNames: readonly string[]): Promise<Diagnosis[]> {
    const dossiers = await this.#dossiers.getMany(nodeNames.map((name) => `${cluster}/${name}`));
    return dossiers.flatMap((dossier) => dossier?.finding?.diagnosis ?? []);
  }

  /** A new machine under an old name starts with an empty one. */
  async dossier(cluster: string, { name, uid }: Identity): Promise<Dossier> {
    const dossier = await this.#dossiers.get(`${cluster}/${name}`);
    if (dossier?.uid === uid) return { ...dossier, leftAtMs: null };
    return { uid, history: [], baseline: null, headroom: null, finding: null, leftAtMs: null };
  }

  saveDossier(cluster: string, nodeName: string, dossier: Dossier): Promise<void> {
    return this.#dossiers.set(`${cluster}/${nodeName}`, dossier);
  }

  /** Its history is kept too, in case it comes back. */
  async markDeparted(cluster: string, nodeName: string, leftAtMs: number): Promise<void> {
    const id = `${cluster}/${nodeName}`;
    const dossier = await this.#dossiers.get(id);
    if (dossier) await this.#departed.set(id, { ...dossier, leftAtMs });
  }

  savePeers(cluster: string, peers: Peers | null): Promise<void> {
    return this.#peers.set(cluster, peers);
  }

  saveSummary(cluster: string, summary: SweepSummary): Promise<void> {
    return this.#summaries.set(cluster, summary);
  }

  /** Shard by shard, since SQLite and JSON both hold the event loop. */
  async roster(cluster: string): Promise<Roster> {
    const roster: Roster = new Map();
    for (const shard of SHARDS) {
      const nodes = await this.#shards.get(`${cluster}/${shard}`);
      for (const node of nodes ?? []) roster.set(node.standing.node, node);
      if (nodes?.length) await yieldTurn();
    }
    return roster;
  }

  async saveRoster(cluster: string, roster: Roster): Promise<void> {
    const nodesByShard = groupBy(roster.values(), ({ standing }) => shardOf(standing.node));
    for (const shard of SHARDS) {
      const nodes = nodesByShard.get(shard);
      const id = `${cluster}/${shard}`;
      await (nodes ? this.#shards.set(id, nodes) : this.#shards.delete(id));
      if (nodes) await yieldTurn();
    }
  }

  async #tracked(cluster: string, nodeName: string): Promise<Tracked | undefined> {
    const shard = await this.#shards.get(`${cluster}/${shardOf(nodeName)}`);
    return shard?.find(({ standing }) => standing.node === nodeName);
  }
}

/** After a crash in mid-sweep, some pending readings are in the history already. */
export function historyOf(dossier: Dossier, pending: readonly PackedReading[]): readonly Reading[] {
  const history = dossier.history.map(unpack);
  const endMs = history.at(-1)?.atMs ?? -Infinity;
  return pending
    .map(unpack)
    .filter(({ atMs }) => atMs > endMs)
    .reduce<readonly Reading[]>((soFar, reading) => addReading(soFar, reading), history);
}

function shardOf(nodeName: string): number {
  let hash = 0;
  for (let at = 0; at < nodeName.length; at++) hash = (hash * 31 + nodeName.charCodeAt(at)) % 65521;
  return hash % SHARDS.length;
}
