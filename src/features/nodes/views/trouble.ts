import type { NodeBrief } from '../../../core/node/report.ts';
import { plural, truncate } from '../../../core/node/units.ts';
import { markOf } from '../../../core/words/headline.ts';
import { briefProblems } from '../../../core/words/node-problems.ts';
import { type Line, prose } from '../../../platform/slack/views/blocks.ts';
import { nodeName } from './cause.ts';

const MAX_LENGTH = 240;

/** A line for each of the first few nodes that have problems. */
export function troubleLines(nodes: readonly NodeBrief[], max: number): Line[] {
  const lines = nodes
    .slice(0, max)
    .map((each): Line => [
      `${markOf(each)} `,
      ...nodeName(each.node),
      ': ',
      ...prose(truncate(briefProblems(each), MAX_LENGTH)),
    ]);
  const more = nodes.length - max;
  return more > 0 ? [...lines, [`and ${plural(more, 'more node')}`]] : lines;
}
