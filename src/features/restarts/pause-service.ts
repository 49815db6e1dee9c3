import type { Person } from '../../platform/access/actor.ts';
import type { Resumption } from './rules/pause.ts';
import type { Access } from '../../platform/access/access.ts';
import { hasApprovers } from '../../platform/access/clusters.ts';
import { requireApprover } from './require-approver.ts';
import type { RequestsOf } from './restart-requests.ts';

export interface PauseParts {
  readonly access: Access;
  readonly requestsOf: RequestsOf;
}

export interface Paused {
  readonly clusters: readonly string[];
  /** Whether the person named them, as opposed to pausing all that they may see. */
  readonly wereNamed: boolean;
}

export type Resumed = Resumption & { readonly cluster: string };

/** The use cases that hold and allow all of a cluster's restarts. */
export class PauseService {
  readonly #parts: PauseParts;

  constructor(parts: PauseParts) {
    this.#parts = parts;
  }

  /** Anyone may. Words that name no cluster, as in "pause for the incident", are passed over. */
  async pause(person: Person, words: readonly string[]): Promise<Paused> {
    const { access, requestsOf } = this.#parts;
    const visible = access.clustersOf(person);
    const named = visible.filter(({ name }) => words.includes(name.toLowerCase()));
    const clusters = named.length > 0 ? named : visible;
    await Promise.all(clusters.map((cluster) => requestsOf(cluster).pause(person.userId)));
    return { clusters: clusters.map(({ name }) => name), wereNamed: named.length > 0 };
  }

  /** A halt is lifted only where its cluster is meant alone, never along with another's pause. */
  async resume(person: Person, name: string | null): Promise<Resumed[]> {
    const { access, requestsOf } = this.#parts;
    const meant = access.clustersOf(person, name === 'all' ? null : name);
    // Where restarts are off there is nobody to ask, which must not block the other clusters.
    const clusters = meant.some(hasApprovers) ? meant.filter(hasApprovers) : meant;
    for (const cluster of clusters) await requireApprover(this.#parts, person, cluster, {});
    return Promise.all(
      clusters.map(async (cluster) => ({
        cluster: cluster.name,
        ...(await requestsOf(cluster).resume(person.userId, meant.length === 1)),
      })),
    );
  }
}
