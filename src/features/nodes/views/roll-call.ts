import { isWell, kubeletOf, type NodeReport } from '../../../core/node/report.ts';
import { keyOf } from '../../../core/node/target.ts';
import { formatBytes, plural, truncate } from '../../../core/node/units.ts';
import { headline, MARKS } from '../../../core/words/headline.ts';
import { hasMore } from '../../../core/words/sections.ts';
import { ACTIONS } from '../../../platform/slack/views/action-ids.ts';
import {
  actions,
  bold,
  button,
  message,
  paragraph,
  prose,
  type View,
} from '../../../platform/slack/views/blocks.ts';

const MAX_BUTTONS = 5;

export function whyNotChecked(typed: string, reason: 'unknown' | 'ambiguous'): string {
  return `\`${typed}\`: ${reason === 'unknown' ? 'there is no such node' : 'it fits several nodes'}`;
}

/** Many nodes at once, a line each. A string is why a name was not checked. */
export function rollCallView(answers: readonly (NodeReport | string)[]): View {
  const reports = answers.filter((answer) => typeof answer !== 'string');
  const unwell = reports.filter((report) => !isWell(report));
  const title = `${plural(reports.length, 'kubelet')} checked, ${reports.length - unwell.length} healthy`;
  const lines = answers.map((answer) => {
    if (typeof answer === 'string') return prose(`${MARKS.unknown} ${truncate(answer, 120)}`);
    const { rssBytes } = kubeletOf(answer);
    const label = hasMore(answer) ? "; the kubelet's RSS is" : ', RSS';
    const rss = rssBytes === null ? '' : `${label} ${formatBytes(rssBytes)}`;
    return [headline({ ...answer, node: truncate(answer.node, 80) }) + rss];
  });
  const buttons = unwell
    .slice(0, MAX_BUTTONS)
    .map(({ cluster, node }, index) =>
      button(`Open ${node}`, `${ACTIONS.check}.${index}`, keyOf(cluster, node)),
    );
  return message(title, [paragraph([bold(title)], ...lines), actions(buttons)]);
}
