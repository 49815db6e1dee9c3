import { addAccount } from '../../core/diagnosis/node/accounts.ts';
import type { Siblings } from '../../core/diagnosis/node/siblings.ts';
import type { Peers } from '../../core/diagnosis/peers.ts';
import type { Account } from '../../core/node/account.ts';
import { groupBy } from '../../core/node/group-by.ts';
import type { Reading } from '../../core/node/reading.ts';
import type { NodeReport } from '../../core/node/report.ts';
import type { Target } from '../../core/node/target.ts';
import { memoryTables } from '../../platform/store/memory-tables.ts';
import { DEPARTED_KEPT_MS, NODE_RECORDS, type NodeTables } from './records/tables.ts';
import { type Episode, EPISODES_KEPT_MS, withReport } from './rules/episodes.ts';
import type { Inspection } from './rules/inspections.ts';
import type { Judgement, Known } from './rules/judge.ts';
import { historyFor, type NodeHistory, withSourceHistory } from './rules/node-history.ts';
import type { Roster, TrackedNode } from './rules/tracked-node.ts';
import { Timeline } from './timeline.ts';

/** Each list of departed nodes is as long as its cluster is large, and at least this long. */
const MIN_DEPARTED_KEPT = 100;
/** Part of the stored format: a node's shard follows from its name. */
const SHARDS = Array.from({ length: 32 }, (_, shard) => shard);

/** Where `assess` recalls what is known of a node, and records what it has learnt. */
export interface Repository {
  open(target: Target): Promise<OpenNode>;
}

export interface OpenNode {
  readonly known: Known;
  /** False if someone else has recorded a verdict meanwhile: nothing is changed then. */
  record(judgement: Judgement): Promise<boolean>;
}

export interface Departed {
  /** The last that was made while it answered. */
  readonly report: NodeReport;
  readonly episodes: readonly Episode[];
  readonly leftAtMs: number;
}

/** What is known of every node. Nothing is cached, so every replica knows the same. */
export class NodeRepository implements Repository {
  readonly #tables: NodeTables;
  readonly timeline: Timeline;

  constructor(tables: NodeTables, timeline: Timeline) {
    this.#tables = tables;
    this.timeline = timeline;
  }

  async open(target: Target): Promise<OpenNode> {
    const { cluster, node } = target;
    const [tracked, peers, siblings] = await Promise.all([
      this.tracked(target),
      this.peers(cluster),
      this.siblings(cluster),
    ]);
    return this.#open(target, { tracked, peers, siblings }, (after) =>
      this.#saveShard(cluster, shardOf(node), [after], () => true),
    );
  }

  /** For a sweep, which holds the whole roster and saves it once, at its end. */
  during(sweep: { readonly roster: Roster } & Pick<Known, 'peers' | 'siblings'>): Repository {
    const { roster, peers, siblings } = sweep;
    return {
      open: (target) =>
        this.#open(target, { tracked: roster.get(target.node) ?? null, peers, siblings }, (after) =>
          roster.set(target.node, after),
        ),
    };
  }

  history(target: Target): Promise<NodeHistory | null> {
    return this.#tables.histories.get(historyId(target));
  }

  async tracked({ cluster, node }: Target): Promise<TrackedNode | null> {
    const shard = await this.#tables.rosterShards.get(shardId(cluster, shardOf(node)));
    return shard?.find(({ brief }) => brief.node === node) ?? null;
  }

  /** The names of the nodes that have a history, whether or not they have left. */
  async namesIn(cluster: string): Promise<string[]> {
    const ids = await this.#tables.histories.idsUnder(`${cluster}/`);
    // One with a slash is of another cluster, whose name begins with this one's.
    return ids.filter((id) => !id.includes('/'));
  }

  /** What is kept of a node that has left its cluster. */
  async lastKnown(target: Target): Promise<Departed | null> {
    const history = await this.history(target);
    const report = history?.last?.report ?? history?.episodes.at(-1)?.report;
    if (!history || !report) return null;
    // If no sweep has missed it yet, it left after the last attempt to read it.
    const leftAtMs = history.leftAtMs ?? (await this.tracked(target))?.triedAtMs;
    return leftAtMs === undefined ? null : { report, episodes: history.episodes, leftAtMs };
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

  /** Later verdicts go by it. Returns the inspection that it replaces. */
  noteInspection(target: Target, uid: string, inspection: Inspection): Promise<Inspection | null> {
    return this.#tables.histories.update(historyId(target), (stored) => {
      const history = historyFor(uid, stored);
      return { value: { ...history, inspection }, result: history.inspection ?? null };
    });
  }

  /** Notes who has just left a cluster of `size` nodes, and forgets those who left longest ago. */
  async noteDeparted(
    cluster: string,
    nodes: ReadonlySet<string>,
    { size, leftAtMs }: { readonly size: number; readonly leftAtMs: number },
  ): Promise<void> {
    const { histories, departed, departedUnwell } = this.#tables;
    const listOf = ({ episodes }: NodeHistory): typeof departed =>
      episodes.length > 0 ? departedUnwell : departed;
    const added = new Map<typeof departed, string[]>();
    for (const node of nodes) {
      const history = await this.history({ cluster, node });
      if (!history) continue;
      const list = listOf(history);
      const keptMs = list === departed ? DEPARTED_KEPT_MS : EPISODES_KEPT_MS;
      await histories.set(historyId({ cluster, node }), { ...history, leftAtMs }, keptMs);
      added.set(list, [...(added.get(list) ?? []), node]);
    }
    for (const [list, latest] of added) {
      const earlier = (await list.get(cluster)) ?? [];
      const names = [...earlier.filter((name) => !nodes.has(name)), ...latest];
      for (const node of names.splice(0, names.length - Math.max(MIN_DEPARTED_KEPT, size))) {
        await histories.update(historyId({ cluster, node }), (history) => {
          const hasComeBack = history && (history.leftAtMs === null || listOf(history) !== list);
          return { value: hasComeBack ? history : null, result: undefined };
        });
      }
      await list.set(cluster, names);
    }
  }

  async siblings(cluster: string): Promise<Siblings> {
    return (await this.#tables.siblings.get(cluster)) ?? {};
  }

  saveSiblings(cluster: string, siblings: Siblings): Promise<void> {
    return this.#tables.siblings.set(cluster, siblings);
  }

  peers(cluster: string): Promise<Peers | null> {
    return this.#tables.peers.get(cluster);
  }

  savePeers(cluster: string, peers: Peers): Promise<void> {
    return this.#tables.peers.set(cluster, peers);
  }

  /** Shard by shard, since SQLite and JSON both hold the event loop. */
  async roster(cluster: string): Promise<Roster> {
    const roster: Roster = new Map();
    for (const shard of SHARDS) {
      const nodes = await this.#tables.rosterShards.get(shardId(cluster, shard));
      for (const node of nodes ?? []) roster.set(node.brief.node, node);
    }
    return roster;
  }

  /** Returns the roster as it is stored now, with any verdict that a check has added meanwhile. */
  async saveRoster(
    cluster: string,
    roster: Roster,
    departed: ReadonlySet<string>,
  ): Promise<Roster> {
    const nodesByShard = groupBy(roster.values(), ({ brief }) => shardOf(brief.node));
    const saved: Roster = new Map();
    for (const shard of SHARDS) {
      const nodes = nodesByShard.get(shard) ?? [];
      const merged = await this.#saveShard(cluster, shard, nodes, (name) => !departed.has(name));
      for (const node of merged) saved.set(node.brief.node, node);
    }
    return saved;
  }

  async #open(
    target: Target,
    known: Omit<Known, 'history'>,
    enrol: (tracked: TrackedNode) => unknown,
  ): Promise<OpenNode> {
    const history = await this.#tables.histories.open(historyId(target));
    return {
      known: { ...known, history: history.value },
      record: async (judgement) => {
        if (!(await history.replace(historyAfter(judgement)))) return false;
        // Before the roster, whose write can fail: the history's cases have moved on already.
        await this.timeline.noteJudgement(target, judgement);
        await enrol(judgement.tracked);
        return true;
      },
    };
  }

  #saveShard(
    cluster: string,
    shard: number,
    nodes: readonly TrackedNode[],
    isKept: (name: string) => boolean,
  ): Promise<TrackedNode[]> {
    return this.#tables.rosterShards.update(shardId(cluster, shard), (stored) => {
      const byName: Roster = new Map((stored ?? []).map((node) => [node.brief.node, node]));
      for (const node of nodes) {
        const isNewest = node.revision >= (byName.get(node.brief.node)?.revision ?? 0);
        if (isNewest) byName.set(node.brief.node, node);
      }
      const merged = [...byName.values()].filter(({ brief }) => isKept(brief.node));
      return { value: merged.length > 0 ? merged : null, result: merged };
    });
  }
}

/** For the terminal and for files, and for while the store is away. */
export function nodesInMemory(): NodeRepository {
  const tables = memoryTables(NODE_RECORDS);
  return new NodeRepository(tables, new Timeline(tables, { warn: () => undefined }));
}

/** Also for a node that gave no answer, whose history is otherwise left as it was. */
function historyAfter({ history, report }: Judgement): NodeHistory | null {
  return history && { ...history, episodes: withReport(history.episodes, report) };
}

function historyId({ cluster, node }: Target): string {
  return `${cluster}/${node}`;
}

function shardId(cluster: string, shard: number): string {
  return `${cluster}/${shard}`;
}

function shardOf(nodeName: string): number {
  let hash = 0;
  for (let at = 0; at < nodeName.length; at++) hash = (hash * 31 + nodeName.charCodeAt(at)) % 65521;
  return hash % SHARDS.length;
}
