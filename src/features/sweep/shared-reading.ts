import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import type { NodeAddress } from '../../core/node/node.ts';
import { type Attempt, ProblemError } from '../../core/node/problem.ts';
import type { Reading } from '../../core/node/reading.ts';
import { DAY_MS, SECOND_MS } from '../../core/node/units.ts';
import type { Job, Jobs } from '../../platform/jobs/jobs.ts';
import type { Cluster, Source } from '../../platform/kube/cluster.ts';
import type { WithLease } from '../../platform/store/lease.ts';
import { ownTurn } from '../../platform/system/event-loop.ts';
import type { SweepTables } from './records/tables.ts';

/** About half a second of work, so that replicas finish together. */
const SHARD_SIZE = 250;
const MIN_SHARDS = 3;
/** With the replica that sweeps, as many as the chart allows. */
const HELPERS = ['a', 'b', 'c', 'd'].map((letter) => `sweep-shards/${letter}`);
const LEASE_MS = 10 * SECOND_MS;
const POLL_MS = 100;

const SHARDS_LOST = {
  code: 'shards-lost',
  cause: "The store lost this sweep's readings before they were judged.",
  next: 'The next sweep reads them again.',
};

export interface SharedReadingParts {
  readonly clusters: readonly Cluster[];
  readonly tables: Pick<SweepTables, 'openShards' | 'shards'>;
  readonly withLease: WithLease;
  readonly jobs: Pick<Jobs, 'nudge'>;
}

/**
 * Shares the reading of a large cluster among replicas. The one that sweeps writes the nodes down in
 * shards, calls for help and joins in. A shard whose reader has died is read again once its lease ends.
 */
export class SharedReading {
  readonly #parts: SharedReadingParts;
  #shiftsUnderWay = 0;

  constructor(parts: SharedReadingParts) {
    this.#parts = parts;
  }

  /** Only a sweep's call makes them run. Each goes to a replica that is not reading yet. */
  get jobs(): Job[] {
    const isBusy = (): boolean => this.#shiftsUnderWay > 0;
    const run = async (signal: AbortSignal): Promise<void> => {
      for (const cluster of this.#parts.clusters) {
        if (!isBusy()) await this.#takeShift(cluster, signal);
      }
    };
    return HELPERS.map((name) => ({ name, everyMs: DAY_MS, isBusy, run }));
  }

  /** Takes the place of the cluster's own `readings`. Only one sweep of it may call this at a time. */
  readingsOf(cluster: Cluster): Source['readings'] {
    return async (nodes, each, signal) => {
      // Prometheus answers for thousands of nodes at once.
      const isWorthSharing =
        nodes.length >= MIN_SHARDS * SHARD_SIZE && cluster.config.KUBELET_ACCESS !== 'none';
      if (!isWorthSharing) return cluster.sources.kubelet.readings(nodes, each, signal);
      const { sweepId, count } = await this.#offer(cluster, nodes, signal);
      await this.#untilAllAreRead(cluster, sweepId, signal);
      for (let index = 0; index < count && !signal?.aborted; index++) {
        const shard = await this.#parts.tables.shards.get(shardId(sweepId, index));
        if (!shard?.reads) throw new ProblemError(SHARDS_LOST);
        for (const [at, node] of shard.nodes.entries()) {
          const read = shard.reads[at];
          if (read) await each(node, read);
        }
        await this.#parts.tables.shards.delete(shardId(sweepId, index));
        await ownTurn();
      }
    };
  }

  async #offer(
    cluster: Cluster,
    all: readonly NodeAddress[],
    signal?: AbortSignal,
  ): Promise<{ sweepId: string; count: number }> {
    const { tables, jobs } = this.#parts;
    const sweepId = randomUUID();
    const count = Math.ceil(all.length / SHARD_SIZE);
    const indexes = Array.from({ length: count }, (_, index) => index);
    for (const index of indexes) {
      const nodes = all
        .slice(index * SHARD_SIZE, (index + 1) * SHARD_SIZE)
        .map(({ name, endpoint }) => ({ name, endpoint }));
      await tables.shards.set(shardId(sweepId, index), { nodes, reads: null });
    }
    // A replica that was frozen has lost its lease by now, and another may have made its own offer.
    signal?.throwIfAborted();
    await tables.openShards.set(cluster.name, { sweepId, indexes });
    for (const name of HELPERS) jobs.nudge(name);
    return { sweepId, count };
  }

  async #untilAllAreRead(cluster: Cluster, sweepId: string, signal?: AbortSignal): Promise<void> {
    while (!signal?.aborted) {
      await this.#takeShift(cluster, signal);
      const open = await this.#parts.tables.openShards.get(cluster.name);
      if (open?.sweepId !== sweepId || open.indexes.length === 0) return;
      await delay(POLL_MS);
    }
  }

  /** Reads every open shard that nobody else has taken. */
  async #takeShift(cluster: Cluster, signal?: AbortSignal): Promise<void> {
    const { tables, withLease } = this.#parts;
    const underWay: Promise<unknown>[] = [];
    this.#shiftsUnderWay++;
    try {
      const { sweepId = '', indexes = [] } = { ...(await tables.openShards.get(cluster.name)) };
      for (const index of indexes) {
        // The next shard starts as this one runs out, so that a node that hangs holds up no other.
        await new Promise<unknown>((moveOn) => {
          const work = (leaseSignal: AbortSignal): Promise<void> =>
            this.#read({ cluster, sweepId, index }, () => moveOn(null), leaseSignal);
          const leased = withLease(`shard/${shardId(sweepId, index)}`, work, {
            ttlMs: LEASE_MS,
            signal,
          });
          underWay.push(leased);
          leased.then(moveOn, moveOn);
        });
      }
      await Promise.all(underWay);
    } finally {
      this.#shiftsUnderWay--;
    }
  }

  async #read(
    { cluster, sweepId, index }: { cluster: Cluster; sweepId: string; index: number },
    onNearlyDone: () => void,
    signal: AbortSignal,
  ): Promise<void> {
    const { shards, openShards } = this.#parts.tables;
    const open = await openShards.get(cluster.name);
    if (open?.sweepId !== sweepId || !open.indexes.includes(index)) return;
    const id = shardId(sweepId, index);
    const nodes = (await shards.get(id))?.nodes ?? [];
    const readsByNode = new Map<string, Attempt<Reading>>();
    const keep = ({ name }: NodeAddress, read: Attempt<Reading>): void => {
      readsByNode.set(name, read);
      if (nodes.length - readsByNode.size <= cluster.config.SWEEP_CONCURRENCY / 4) onNearlyDone();
    };
    await cluster.sources.kubelet.readings(nodes, keep, signal);
    if (signal.aborted) return;

    // A replica that was frozen comes back late, when another has read this or a new sweep has begun.
    const reads = nodes.map(({ name }) => readsByNode.get(name) ?? null);
    await shards.update(id, (now) => ({
      value: now && !now.reads ? { ...now, reads } : now,
      result: undefined,
    }));
    await openShards.update(cluster.name, (now) => ({
      value:
        now?.sweepId === sweepId
          ? { sweepId, indexes: now.indexes.filter((each) => each !== index) }
          : now,
      result: undefined,
    }));
  }
}

function shardId(sweepId: string, index: number): string {
  return `${sweepId}/${index}`;
}
