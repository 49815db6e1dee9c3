import { filterAsync } from 'es-toolkit/array';
import { snoozeNameOf } from '../../core/node/cause.ts';
import { UNCLASSIFIED } from '../../core/node/diagnosis.ts';
import { attempt, badCommand } from '../../core/node/problem.ts';
import type { ClusterEntry } from '../../core/node/timeline.ts';
import { formatDuration, truncate } from '../../core/node/units.ts';
import type { Actor, Person } from '../../platform/access/actor.ts';
import { findCluster } from '../../platform/access/clusters.ts';
import type { Cluster } from '../../platform/kube/cluster.ts';
import type { Incidents, IncidentsParts } from './incidents.ts';
import { activeSnoozes, MAX_SNOOZE_MS, type Snooze, type SnoozeTarget } from './rules/snoozes.ts';

type SnoozeParts = IncidentsParts & { readonly incidents: Incidents };

export type InCluster<T> = T & { readonly cluster: string };

export interface SnoozeResult {
  readonly targets: readonly InCluster<SnoozeTarget>[];
  readonly untilMs: number;
  readonly reason?: string;
  /** Whether any of them was snoozed before. */
  readonly hadSnooze: boolean;
}

export const SNOOZE_USAGE =
  'Write `/kubelet-check snooze TARGET 4h` and perhaps a reason, or `off` in place of the duration. The target is a node, a cluster or the id of a leak.';

/** The use cases that quiet alerts. */
export class SnoozeService {
  readonly #parts: SnoozeParts;

  constructor(parts: SnoozeParts) {
    this.#parts = parts;
  }

  async list(actor: Actor): Promise<InCluster<Snooze>[]> {
    const { access, incidents } = this.#parts;
    const snoozesIn = async ({ name: cluster }: Cluster): Promise<InCluster<Snooze>[]> =>
      (await incidents.snoozesOf(cluster)).map((snooze) => ({ ...snooze, cluster }));
    return (await Promise.all(access.clustersOf(actor).map(snoozesIn))).flat();
  }

  /** Replaces the target's snooze. A duration of 0 ends it. */
  async snooze(
    person: Person,
    typed: string,
    durationMs: number,
    reason?: string,
  ): Promise<SnoozeResult> {
    const { access, timeline, clock } = this.#parts;
    if (durationMs > MAX_SNOOZE_MS) {
      throw badCommand(`A snooze lasts ${formatDuration(MAX_SNOOZE_MS)} at most.`, 'Choose less.');
    }
    const { clusters, target } = await this.#resolve(person, typed);
    await access.requireApproverWhereNamed(person, clusters);
    const nowMs = clock.nowMs();
    const untilMs = nowMs + durationMs;
    const snooze = { ...target, fromMs: nowMs, untilMs, userId: person.userId, reason };
    const had = await Promise.all(clusters.map(({ name }) => this.#replace(name, snooze, nowMs)));
    const targets = clusters.map(({ name }) => ({ ...target, cluster: name }));
    const changed = clusters.filter((_, at) => durationMs > 0 || had[at]);
    await Promise.all(changed.map(({ name }) => timeline.note(name, entryOf(snooze, nowMs))));
    return { targets, untilMs, reason, hadSnooze: had.includes(true) };
  }

  #replace(cluster: string, snooze: Snooze, nowMs: number): Promise<boolean> {
    return this.#parts.tables.snoozes.update(cluster, (current) => {
      const active = activeSnoozes(current, nowMs);
      const others = active.filter((each) => !isSameTarget(each, snooze));
      const value = activeSnoozes([...others, snooze], nowMs);
      return { value, result: others.length < active.length };
    });
  }

  /** A bare name is a cluster, else a leak, else a node. */
  async #resolve(
    actor: Actor,
    typed: string,
  ): Promise<{ clusters: readonly Cluster[]; target: SnoozeTarget }> {
    const { access, catalogue } = this.#parts;
    const [, clusterName, last = ''] = /^(?:([^/]+)\/)?(.*)$/s.exec(typed) ?? [];
    const clusters = access.clustersOf(actor, clusterName);
    const whole = clusterName === undefined && findCluster(clusters, last);
    if (whole) return { clusters: [whole], target: { kind: 'cluster', name: whole.name } };
    const name = last.toLowerCase();
    if (name === UNCLASSIFIED || catalogue.some(({ id }) => id === name)) {
      return { clusters, target: { kind: 'cause', name } };
    }

    const withCause = await filterAsync(clusters, (cluster) => this.#hasCause(cluster, name));
    if (withCause.length > 0) return { clusters: withCause, target: { kind: 'cause', name } };

    const homes = await filterAsync(clusters, (cluster) => this.#hasNode(cluster, name));
    if (homes.length === 1) return { clusters: homes, target: { kind: 'node', name } };
    const shown = `\`${truncate(typed, 100)}\``;
    throw homes.length === 0
      ? badCommand(`No node, cluster or leak is named ${shown} here.`, SNOOZE_USAGE)
      : badCommand(
          `Several clusters have a node named ${shown}.`,
          `Write ${homes.map((cluster) => `\`${cluster.name}/${name}\``).join(' or ')}.`,
        );
  }

  /** A cause outside the catalogue is known by the name that its alert gave it. */
  async #hasCause(cluster: Cluster, name: string): Promise<boolean> {
    if (await this.#isSnoozed(cluster, { kind: 'cause', name })) return true;
    const incidents = await this.#parts.incidents.of(cluster);
    return incidents.some(({ leak }) => leak && snoozeNameOf(leak) === name);
  }

  /** What is snoozed can be named even after it has gone, so that its snooze can be ended. */
  async #isSnoozed(cluster: Cluster, target: SnoozeTarget): Promise<boolean> {
    const snoozes = await this.#parts.incidents.snoozesOf(cluster.name);
    return snoozes.some((each) => isSameTarget(each, target));
  }

  async #hasNode(cluster: Cluster, node: string): Promise<boolean> {
    if (await this.#isSnoozed(cluster, { kind: 'node', name: node })) return true;
    const target = { cluster: cluster.name, node };
    if (await this.#parts.nodes.tracked(target)) return true;
    const listed = await attempt(cluster.nodes.get(node));
    return listed.ok && listed.value !== null;
  }
}

function isSameTarget(a: SnoozeTarget, b: SnoozeTarget): boolean {
  return a.kind === b.kind && a.name === b.name;
}

function entryOf({ kind, name, untilMs, userId: by, reason }: Snooze, atMs: number): ClusterEntry {
  const isEnd = untilMs <= atMs;
  const what = `Alerts for \`${name}\`${isEnd ? '' : `, for ${formatDuration(untilMs - atMs)}`}`;
  const text = reason === undefined ? `${what}.` : `${what}: ${reason}`;
  return { atMs, event: isEnd ? 'unsnoozed' : 'snoozed', by, text, about: { kind, name } };
}
