import { attempt, type Problem, ProblemError } from '../../core/node/problem.ts';
import type { Access } from '../../platform/access/access.ts';
import type { Person } from '../../platform/access/actor.ts';
import { hasApprovers } from '../../platform/access/clusters.ts';
import type { Cluster } from '../../platform/kube/cluster.ts';
import type { ApprovalsOf, Decision } from './approvals.ts';
import { CLOSED } from './rules/decisions.ts';
import type { About } from './rules/ledger.ts';
import type { Resumption } from './rules/pause.ts';
import type { ApprovalReport } from './rules/report.ts';

export interface Paused {
  readonly clusters: readonly string[];
  /** Whether the person named them, as opposed to pausing all that they may see. */
  readonly wereNamed: boolean;
}

export type Resumed = Resumption & { readonly cluster: string };

/** The use cases that approve, call off, pause and resume, whatever an approval's scope. */
export class DecisionService {
  readonly #access: Access;
  readonly #approvalsOf: ApprovalsOf;

  constructor(access: Access, approvalsOf: ApprovalsOf) {
    this.#access = access;
    this.#approvalsOf = approvalsOf;
  }

  async approve(person: Person, id: string, terms?: string): Promise<ApprovalReport> {
    const { userId: by, name } = person;
    const found = await this.#locate(person, id);
    if (!found) {
      const [only, another] = this.#access.clustersOf(person);
      if (only && !another) await this.#deny(only, { id }, by, CLOSED);
      throw new ProblemError(CLOSED);
    }
    await this.requireApprover(person, found.cluster, found.report);
    return settled(await this.#approvalsOf(found.cluster).approve(id, { by, name, terms }));
  }

  /** Anyone may: calling a restart off is never the unsafe choice. */
  async callOff(person: Person, id: string): Promise<ApprovalReport> {
    const found = await this.#locate(person, id);
    if (!found) throw new ProblemError(CLOSED);
    return settled(await this.#approvalsOf(found.cluster).callOff(id, person.userId));
  }

  /** Anyone may. Words that name no cluster, as in "pause for the incident", are passed over. */
  async pause(person: Person, words: readonly string[]): Promise<Paused> {
    const visible = this.#access.clustersOf(person);
    const named = visible.filter(({ name }) => words.includes(name.toLowerCase()));
    const clusters = named.length > 0 ? named : visible;
    await Promise.all(clusters.map((cluster) => this.#approvalsOf(cluster).pause(person.userId)));
    return { clusters: clusters.map(({ name }) => name), wereNamed: named.length > 0 };
  }

  /** A halt is lifted only where its cluster is meant alone, never along with another's pause. */
  async resume(person: Person, name: string | null): Promise<Resumed[]> {
    const meant = this.#access.clustersOf(person, name === 'all' ? null : name);
    // Where restarts are off there is nobody to ask, which must not block the other clusters.
    const clusters = meant.some(hasApprovers) ? meant.filter(hasApprovers) : meant;
    for (const cluster of clusters) await this.requireApprover(person, cluster, {});
    return Promise.all(
      clusters.map(async (cluster) => ({
        cluster: cluster.name,
        ...(await this.#approvalsOf(cluster).resume(person.userId, meant.length === 1)),
      })),
    );
  }

  /** Throws unless the person approves restarts in the cluster. A refusal goes into the audit trail. */
  async requireApprover({ userId }: Person, cluster: Cluster, about: About): Promise<void> {
    const refusal = await this.#access.refusalToTell(userId, cluster);
    if (!refusal) return;
    await attempt(this.#deny(cluster, about, userId, refusal));
    throw new ProblemError(refusal);
  }

  #deny(cluster: Cluster, about: About, by: string, problem: Problem): Promise<void> {
    return this.#approvalsOf(cluster).change((ledger) => ledger.deny(about, by, problem));
  }

  async #locate(
    person: Person,
    id: string,
  ): Promise<{ cluster: Cluster; report: ApprovalReport } | null> {
    for (const cluster of this.#access.clustersOf(person)) {
      const report = await this.#approvalsOf(cluster).find(id);
      if (report) return { cluster, report };
    }
    return null;
  }
}

function settled({ refusal, report }: Decision): ApprovalReport {
  if (refusal || !report) throw new ProblemError(refusal ?? CLOSED);
  return report;
}
