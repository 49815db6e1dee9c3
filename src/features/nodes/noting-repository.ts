import { NodeRepository, type Repository } from './node-repository.ts';
import type { NodeTables } from './records/tables.ts';
import type { Known } from './rules/judge.ts';
import type { Timeline } from './timeline.ts';

/** A repository of nodes that also tells the timeline of each verdict that it has recorded. */
export class NotingRepository extends NodeRepository {
  readonly #timeline: Timeline;

  constructor(tables: NodeTables, timeline: Timeline) {
    super(tables);
    this.#timeline = timeline;
  }

  override readonly update = this.#noting((target, judge) => super.update(target, judge));

  override during(sweep: Parameters<NodeRepository['during']>[0]): Repository {
    const inSweep = super.during(sweep);
    return { update: this.#noting((target, judge) => inSweep.update(target, judge)) };
  }

  #noting(update: Repository['update']): Repository['update'] {
    return async (target, judge) => {
      let before: Pick<Known, 'tracked' | 'history'> = { tracked: null, history: null };
      const after = await update(target, (known) => judge((before = known)));
      await this.#timeline.noteVerdict(target, before, after);
      return after;
    };
  }
}
