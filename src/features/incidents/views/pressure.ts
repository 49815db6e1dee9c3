import { plural } from '../../../core/node/units.ts';
import {
  bold,
  footnote,
  type View,
  message,
  paragraph,
} from '../../../platform/slack/views/blocks.ts';
import { summaryView, troubleLines } from '../../nodes/index.ts';
import type { PressureAlert } from '../rules/pressure-rules.ts';
import { MAY_REPEAT } from './alert.ts';

const MAX_NODES = 8;

/** One node gets its whole report; several get a line each. */
export function pressureView({ cluster, nodes, report }: PressureAlert, mayRepeat: boolean): View {
  const repeat = mayRepeat ? footnote(MAY_REPEAT) : null;
  if (report) {
    const view = summaryView(report, [], { blocks: [], buttons: [] });
    return { ...view, blocks: [...view.blocks, ...(repeat ? [repeat] : [])] };
  }
  const title = `${plural(nodes.length, 'node')} in ${cluster} came under memory pressure`;
  return message(`🔴 ${title}`, [
    paragraph(['🔴 ', bold(title)], ...troubleLines(nodes, MAX_NODES)),
    footnote('Check a node by its name to see where all its memory goes.'),
    repeat,
  ]);
}
