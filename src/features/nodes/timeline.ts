import type { Transition } from '../../core/node/case.ts';
import {
  isNamed,
  isOfWorkload,
  mergePlaced,
  type PlacedIncident,
} from '../../core/node/pod-fate.ts';
import type { Target } from '../../core/node/target.ts';
import type { ClusterEntry, HistoryEntry, TimelineEntry } from '../../core/node/timeline.ts';
import { truncate } from '../../core/node/units.ts';
import { transitionText } from '../../core/words/transition.ts';
import type { Table } from '../../platform/store/table.ts';
import type { Log } from '../../platform/system/log.ts';
import type { RecallPod } from './locate/find-pod.ts';
import type { NodeTables } from './records/tables.ts';
import type { Judgement } from './rules/judge.ts';
import { placedIncidents } from './rules/placed-incidents.ts';

const MAX_CLUSTER_ENTRIES = 500;
export const MAX_TRANSITIONS = 40;
/** Of a leak that is not fixed, this many of the first transitions are never dropped. */
const FIRST_KEPT = 3;
const MAX_INCIDENTS = 500;
const MAX_TEXT_LENGTH = 400;

/** What happened, for whoever looks back. A note that fails is logged, and fails nothing else. */
export class Timeline {
  readonly #tables: NodeTables;
  readonly #log: Pick<Log, 'warn'>;

  constructor(tables: NodeTables, log: Pick<Log, 'warn'>) {
    this.#tables = tables;
    this.#log = log;
  }

  async noteJudgement(
    { cluster, node }: Target,
    { report, transitions, incidents }: Judgement,
  ): Promise<void> {
    if (transitions.length > 0) {
      await this.#change(this.#tables.transitions, `${cluster}/${node}`, (known) =>
        bounded([...known, ...transitions]),
      );
    }
    const fresh = placedIncidents(report, incidents).filter(
      ({ atMs, isCounted }) => atMs !== null || !isCounted,
    );
    if (fresh.length === 0) return;
    await this.#change(this.#tables.podIncidents, cluster, (known) =>
      mergePlaced([...fresh, ...known]).slice(0, MAX_INCIDENTS),
    );
  }

  /** Safe to repeat. */
  note(cluster: string, given: ClusterEntry): Promise<void> {
    const entry = { ...given, text: truncate(given.text, MAX_TEXT_LENGTH) };
    const isRepeat = ({ atMs, about, text }: ClusterEntry): boolean =>
      atMs === entry.atMs && about.name === entry.about.name && text === entry.text;
    return this.#change(this.#tables.clusterTimelines, cluster, (known) =>
      known.some(isRepeat) ? known : [...known, entry].slice(-MAX_CLUSTER_ENTRIES),
    );
  }

  /** The evictions and OOM kills of the pod of that name, or of the workload's pods. */
  readonly recallPod: RecallPod = async (cluster, name) =>
    (await this.incidents(cluster)).filter(
      ({ pod, facts }) => isNamed(pod, name) || isOfWorkload(facts?.workload, name),
    );

  /** A cluster's evictions and OOM kills, latest first. */
  async incidents(cluster: string): Promise<readonly PlacedIncident[]> {
    return (await this.#tables.podIncidents.get(cluster)) ?? [];
  }

  /** Reads the cluster's alerts and snoozes once, for any number of its nodes. Null is all of them. */
  async reader(cluster: string): Promise<(node: string | null) => Promise<HistoryEntry[]>> {
    const shared = (await this.#tables.clusterTimelines.get(cluster)) ?? [];
    const shown = ({ atMs, event, by, text }: TimelineEntry, node: string | null): HistoryEntry => {
      return { at: new Date(atMs).toISOString(), cluster, node, event, by, text };
    };
    const sharedShown = (entry: ClusterEntry): HistoryEntry =>
      shown(entry, entry.about.kind === 'node' ? entry.about.name : null);
    return async (node) => {
      if (node === null) return shared.map(sharedShown);
      const own = (await this.#tables.transitions.get(`${cluster}/${node}`)) ?? [];
      return [
        ...own.map((each) =>
          shown({ ...each, by: null, text: truncate(transitionText(each), MAX_TEXT_LENGTH) }, node),
        ),
        ...entriesAbout(node, own, shared).map(sharedShown),
      ];
    };
  }

  async #change<T>(
    table: Table<readonly T[]>,
    id: string,
    change: (known: readonly T[]) => readonly T[],
  ): Promise<void> {
    try {
      await table.update(id, (known) => {
        const changed = change(known ?? []);
        return { value: changed.length > 0 ? changed : null, result: undefined };
      });
    } catch (err) {
      this.#log.warn({ err, id }, 'The timeline has lost an entry');
    }
  }
}

/** A leak that is restarted daily must not push out how it began. */
function bounded(transitions: readonly Transition[]): readonly Transition[] {
  const excess = transitions.length - MAX_TRANSITIONS;
  if (excess <= 0) return transitions;
  const began = transitions.slice(0, -1).findLastIndex(({ event }) => event === 'fixed') + 1;
  if (began >= excess) return transitions.slice(excess);
  return transitions.slice(began).toSpliced(FIRST_KEPT, excess - began);
}

/** The alerts and snoozes that concern a node with these transitions. */
function entriesAbout(
  node: string,
  transitions: readonly Transition[],
  entries: readonly ClusterEntry[],
): ClusterEntry[] {
  return entries.filter(({ about, event, atMs }) => {
    if (about.kind !== 'cause') return about.kind === 'cluster' || about.name === node;
    const first = transitions.find(({ causes }) => causes.includes(about.name));
    // An earlier snooze is why there was no alert. An earlier alert was about other nodes.
    return first !== undefined && (event !== 'alerted' || atMs >= first.atMs);
  });
}
