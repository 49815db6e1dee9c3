import type { NodeStatus } from '../../core/node/node-status.ts';
import { isNamed, type PlacedIncident, type PodName } from '../../core/node/pod-fate.ts';
import type { PodIncident } from '../../core/node/pod-incidents.ts';
import type { Target } from '../../core/node/target.ts';
import type { ClusterEntry, HistoryEntry, TimelineEntry } from '../../core/node/timeline.ts';
import { truncate } from '../../core/node/units.ts';
import { summaryText } from '../../core/words/summary.ts';
import type { Table } from '../../platform/store/table.ts';
import type { Log } from '../../platform/system/log-port.ts';
import type { NodeTables } from './records/tables.ts';
import type { Judgement, Known } from './rules/judge.ts';
import { entriesAbout, gistOf, withVerdict } from './rules/milestones.ts';

const MAX_CLUSTER_ENTRIES = 500;
const MAX_INCIDENTS = 500;
const MAX_TEXT_LENGTH = 400;

type TimelineTables = Pick<NodeTables, 'milestones' | 'clusterTimelines' | 'podIncidents'>;

/** What happened, for whoever looks back. A note that fails is logged, and fails nothing else. */
export class Timeline {
  readonly #tables: TimelineTables;
  readonly #log: Log;

  constructor(tables: TimelineTables, log: Log) {
    this.#tables = tables;
    this.#log = log;
  }

  async noteVerdict(
    { cluster, node }: Target,
    before: Pick<Known, 'tracked' | 'history'>,
    after: Judgement,
  ): Promise<void> {
    const { tracked, history } = after;
    if (gistOf(tracked) !== gistOf(before.tracked)) {
      const step = {
        atMs: tracked.triedAtMs,
        describe: (status: NodeStatus) => this.#describe(status),
      };
      await this.#change(this.#tables.milestones, `${cluster}/${node}`, (known) =>
        withVerdict(known, tracked, step),
      );
    }
    const earlier = before.history?.incidents ?? [];
    const fresh = (history?.incidents ?? [])
      .filter(
        (incident) => !earlier.some((old) => isSame(old, incident) && old.atMs === incident.atMs),
      )
      .map((incident) => ({ ...incident, node }));
    if (fresh.length === 0) return;
    await this.#change(this.#tables.podIncidents, cluster, (known) =>
      [...fresh, ...known.filter((old) => !fresh.some((each) => isSame(old, each)))].slice(
        0,
        MAX_INCIDENTS,
      ),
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

  /** A pod's evictions and OOM kills, as its kubelet showed them. */
  async recallPod(cluster: string, name: PodName): Promise<PlacedIncident[]> {
    const incidents = (await this.#tables.podIncidents.get(cluster)) ?? [];
    return incidents.filter(({ pod }) => isNamed(pod, name));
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
      const own = (await this.#tables.milestones.get(`${cluster}/${node}`)) ?? [];
      return [
        ...own.map((each) => shown(each, node)),
        ...entriesAbout(node, own, shared).map(sharedShown),
      ];
    };
  }

  #describe({ summary, verdict, severity }: NodeStatus): string {
    const text = summary ? summaryText(summary, verdict) : '';
    return truncate(verdict === 'leak' ? `Severity ${severity}. ${text}` : text, MAX_TEXT_LENGTH);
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

function isSame(a: PodIncident, b: PodIncident): boolean {
  return a.pod === b.pod && a.kind === b.kind;
}
