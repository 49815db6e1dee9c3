import type { Services } from '../../platform/feature.ts';
import { newsJobName } from '../../platform/jobs/jobs.ts';
import { assess, type Assessment } from './assess.ts';
import type { FoundNode } from './locate/node-lists.ts';
import type { Repository } from './node-repository.ts';
import { fullProbe } from './probes.ts';

type CheckerParts = Pick<Services, 'catalogue' | 'jobs' | 'clock'> & { readonly nodes: Repository };

/** Assesses one live node with profiles. A changed verdict wakes the job that updates metrics and alerts. */
export class Checker {
  readonly #parts: CheckerParts;
  readonly #runningByNode = new Map<string, Promise<Assessment>>();

  constructor(parts: CheckerParts) {
    this.#parts = parts;
  }

  /** What cannot be read is part of the report. Calls that overlap share one fetch. */
  check(found: FoundNode): Promise<Assessment> {
    const key = `${found.cluster.name}/${found.node.name}`;
    const running =
      this.#runningByNode.get(key) ??
      this.#check(found).finally(() => this.#runningByNode.delete(key));
    this.#runningByNode.set(key, running);
    return running;
  }

  async #check(found: FoundNode): Promise<Assessment> {
    const { catalogue, nodes, jobs, clock } = this.#parts;
    const probe = fullProbe(found, clock);
    const assessment = await assess({ catalogue, repository: nodes }, probe);
    if (assessment.isNews) jobs.nudge(newsJobName(found.cluster));
    return assessment;
  }
}
