import type { NodeReport } from '../../../core/node/report.ts';
import { plural } from '../../../core/node/units.ts';
import { urgencyOf } from '../../../core/node/worst-first.ts';
import { MARKS } from '../../../core/words/headline.ts';
import { aboutNodes } from '../../../platform/slack/thread-subject.ts';
import {
  bold,
  footnote,
  message,
  paragraph,
  type View,
} from '../../../platform/slack/views/blocks.ts';
import { urgent } from '../../../platform/slack/views/notifying.ts';
import { summaryView, troubleLines } from '../../nodes/index.ts';
import type { PressureAlert } from '../rules/due-alerts.ts';

const MAX_NODES = 8;

/** One node gets its whole report, if there is one. Several get a line each. */
export function pressureView({ cluster, nodes }: PressureAlert, report: NodeReport | null): View {
  const title = `${plural(nodes.length, 'node')} in ${cluster} came under memory pressure`;
  const view = report
    ? summaryView(report, [])
    : message(`${MARKS.high} ${title}`, [
        paragraph([`${MARKS.high} `, bold(title)], ...troubleLines(nodes, MAX_NODES)),
        footnote('Check a node by its name to see where all its memory goes.'),
      ]);
  const about = aboutNodes(
    cluster,
    nodes.map(({ node }) => node),
  );
  // Evictions have begun, so no forecast is counted from the time.
  return urgent(urgencyOf(nodes, 0), { ...view, about });
}
