import { addAccount } from '../../core/diagnosis/node/accounts.ts';
import type { Siblings } from '../../core/diagnosis/node/siblings.ts';
import type { Peers } from '../../core/diagnosis/peers.ts';
import type { Account } from '../../core/node/account.ts';
import type { Diagnosis } from '../../core/node/diagnosis.ts';
import { groupBy } from '../../core/node/group-by.ts';
import type { Reading } from '../../core/node/reading.ts';
import type { Scope, Target } from '../../core/node/target.ts';
import { ownTurn } from '../../platform/system/event-loop.ts';
import { DEPARTED_KEPT_MS } from './records/bookkeeping.ts';
import type { NodeTables } from './records/tables.ts';
import type { Judgement, Known } from './rules/judge.ts';
import { historyFor, type NodeHistory, withSourceHistory } from './rules/node-history.ts';
import type { Roster, TrackedNode } from './rules/tracked-node.ts';

/** A cluster remembers as many departed nodes as it has nodes, and a small one this many. */
const MIN_DEPARTED_KEPT = 100;
/** Part of the stored format: a node's shard follows from its name. */
const SHARDS = Array.from({ length: 32 }, (_, shard) => shard);

/** Where `assess` recalls what is known of a target, and records what it has learnt. */
export interface Repository {
  /** `judge` runs again if someone else recorded first, so it must have no effects of its own. */
  update(target: Target, judge: (known: Known) => Judgement): Promise<Judgement>;
}

/** What is known of every node. Nothing is cached, so every replica knows the same. */
export class NodeRepository implements Repository {
  readonly #tables: NodeTables;

  constructor(tables: NodeTables) {
    this.#tables = tables;
  }

  async update(target: Target, judge: (known: Known) => Judgement): Promise<Judgement> {
    const [tracked, peers, siblings] = await Promise.all([
      this.tracked(target),
      this.#tables.peers.get(scopeId(target)),
      this.siblings(target),
    ]);
    const judgement = await this.#updateHistory(target, { tracked, peers, siblings }, judge);
    await this.#saveShard(target, shardOf(target.node), [judgement.tracked], () => true);
    return judgement;
  }

  /** For a sweep, which holds the whole roster and saves it once, at its end. */
  during(sweep: { readonly roster: Roster } & Pick<Known, 'peers' | 'siblings'>): Repository {
    const { roster, ...others } = sweep;
    return {
      update: async (target, judge) => {
        const tracked = roster.get(target.node) ?? null;
        const judgement = await this.#updateHistory(target, { tracked, ...others }, judge);
        roster.set(target.node, judgement.tracked);
        return judgement;
      },
    };
  }

  history(target: Target): Promise<NodeHistory | null> {
    return this.#tables.histories.get(historyId(target));
  }

  async tracked(target: Target): Promise<TrackedNode | null> {
    const shard = await this.#tables.rosterShards.get(shardId(target, shardOf(target.node)));
    return shard?.find(({ status }) => status.node === target.node) ?? null;
  }

  /** The last diagnosis of a node that has left its cluster within the last week. */
  async lastKnown(target: Target): Promise<{ diagnosis: Diagnosis; leftAtMs: number } | null> {
    const history = await this.history(target);
    if (!history?.last) return null;
    // If no sweep has missed it yet, it left after the last attempt to read it.
    const leftAtMs = history.leftAtMs ?? (await this.tracked(target))?.triedAtMs;
    return leftAtMs === undefined ? null : { diagnosis: history.last.diagnosis, leftAtMs };
  }

  /** Adds what was measured before the bot ran, oldest first. */
  seed(
    target: Target,
    uid: string,
    readings: readonly Reading[],
    accounts: readonly Account[] = [],
  ): Promise<void> {
    return this.#tables.histories.update(historyId(target), (stored) => {
      const history = historyFor(uid, stored);
      const value = {
        ...history,
        readings: withSourceHistory(history.readings, readings),
        accounts: history.accounts.reduce(addAccount, accounts),
      };
      return { value, result: undefined };
    });
  }

  /** Its history is kept for a while too, in case it comes back. */
  async markDeparted(target: Target, leftAtMs: number): Promise<void> {
    const history = await this.history(target);
    if (!history) return;
    await this.#tables.histories.set(historyId(target), { ...history, leftAtMs }, DEPARTED_KEPT_MS);
  }

  /** Notes who has just left a cluster of `size` nodes, and forgets those who left longest ago. */
  async limitDeparted(scope: Scope, departed: ReadonlySet<string>, size: number): Promise<void> {
    if (departed.size === 0) return;
    const { departed: lists, histories } = this.#tables;
    const earlier = (await lists.get(scopeId(scope))) ?? [];
    const names = [...earlier.filter((name) => !departed.has(name)), ...departed];
    for (const node of names.splice(0, names.length - Math.max(MIN_DEPARTED_KEPT, size))) {
      await histories.update(historyId({ ...scope, node }), (history) => {
        const isBack = history?.leftAtMs === null;
        return { value: isBack ? history : null, result: undefined };
      });
      await ownTurn();
    }
    await lists.set(scopeId(scope), names);
  }

  async siblings({ cluster }: Scope): Promise<Siblings> {
    return (await this.#tables.siblings.get(cluster)) ?? {};
  }

  saveSiblings({ cluster }: Scope, siblings: Siblings): Promise<void> {
    return this.#tables.siblings.set(cluster, siblings);
  }

  peers(scope: Scope): Promise<Peers | null> {
    return this.#tables.peers.get(scopeId(scope));
  }

  savePeers(scope: Scope, peers: Peers): Promise<void> {
    return this.#tables.peers.set(scopeId(scope), peers);
  }

  /** Shard by shard, since SQLite and JSON both hold the event loop. */
  async roster(scope: Scope): Promise<Roster> {
    const roster: Roster = new Map();
    for (const shard of SHARDS) {
      const nodes = await this.#tables.rosterShards.get(shardId(scope, shard));
      for (const node of nodes ?? []) roster.set(node.status.node, node);
      if (nodes?.length) await ownTurn();
    }
    return roster;
  }

  /** Returns the roster as it is stored now, with any verdict that a check has added meanwhile. */
  async saveRoster(scope: Scope, roster: Roster, departed: ReadonlySet<string>): Promise<Roster> {
    const nodesByShard = groupBy(roster.values(), ({ status }) => shardOf(status.node));
    const saved: Roster = new Map();
    for (const shard of SHARDS) {
      const nodes = nodesByShard.get(shard) ?? [];
      const merged = await this.#saveShard(scope, shard, nodes, (name) => !departed.has(name));
      for (const node of merged) saved.set(node.status.node, node);
      if (merged.length > 0) await ownTurn();
    }
    return saved;
  }

  #updateHistory(
    target: Target,
    known: Omit<Known, 'history'>,
    judge: (known: Known) => Judgement,
  ): Promise<Judgement> {
    return this.#tables.histories.update(historyId(target), (history) => {
      const judgement = judge({ ...known, history });
      return { value: judgement.history, result: judgement };
    });
  }

  #saveShard(
    scope: Scope,
    shard: number,
    nodes: readonly TrackedNode[],
    isKept: (name: string) => boolean,
  ): Promise<TrackedNode[]> {
    return this.#tables.rosterShards.update(shardId(scope, shard), (stored) => {
      const byName: Roster = new Map((stored ?? []).map((node) => [node.status.node, node]));
      for (const node of nodes) {
        const isNewest = node.revision >= (byName.get(node.status.node)?.revision ?? 0);
        if (isNewest) byName.set(node.status.node, node);
      }
      const merged = [...byName.values()].filter(({ status }) => isKept(status.node));
      return { value: merged.length > 0 ? merged : null, result: merged };
    });
  }
}

/** The kubelet's records were the first, and have no suffix. No cluster's name has a `#`. */
export function scopeId({ cluster, component }: Scope): string {
  return component === 'kubelet' ? cluster : [cluster, component].join('#');
}

function historyId(target: Target): string {
  return `${scopeId(target)}/${target.node}`;
}

function shardId(scope: Scope, shard: number): string {
  return `${scopeId(scope)}/${shard}`;
}

function shardOf(nodeName: string): number {
  let hash = 0;
  for (let at = 0; at < nodeName.length; at++) hash = (hash * 31 + nodeName.charCodeAt(at)) % 65521;
  return hash % SHARDS.length;
}
