import type { Problem } from '../../../core/node/problem.ts';
import { someOf } from '../../../core/node/units.ts';
import {
  bold,
  message,
  paragraph,
  person,
  prose,
  type View,
} from '../../../platform/slack/views/blocks.ts';
import type { Paused, Resumed } from '../decision-service.ts';

export function pausedView({ clusters, wereNamed }: Paused, by: string): View {
  const name = wereNamed && clusters.length === 1 ? ` ${clusters[0]}` : '';
  return announcement(`⏸️ Restarts in ${someOf(clusters, 5)} are paused`, by, [
    `One that is under way will finish. An approver can type \`/kubelet-check resume${name}\`.`,
  ]);
}

/** A `Problem` if nothing was resumed, which only the person who asked needs to hear. */
export function resumedView(results: readonly Resumed[], by: string): View | Problem {
  const halts = results.flatMap(({ cluster, resumed, haltedBy }) => {
    if (haltedBy === null) return [];
    return resumed
      ? `That lifts the halt after \`${haltedBy}\`.`
      : `${cluster} stays halted because of \`${haltedBy}\`, until \`/kubelet-check resume ${cluster}\`.`;
  });
  const namesOf = (some: readonly Resumed[]): string =>
    someOf(
      some.map(({ cluster }) => cluster),
      5,
    );
  const resumed = results.filter((result) => result.resumed);
  if (resumed.length > 0) {
    return announcement(`▶️ Restarts in ${namesOf(resumed)} are resumed`, by, halts.slice(0, 5));
  }
  const cause = halts.join(' ') || `Restarts in ${namesOf(results)} are neither paused nor halted.`;
  return { code: 'not-resumed', cause, next: 'Nothing was changed.' };
}

function announcement(title: string, by: string, notes: readonly string[]): View {
  return message(title, [paragraph([bold(title), ' by ', person(by)], ...notes.map(prose))]);
}
