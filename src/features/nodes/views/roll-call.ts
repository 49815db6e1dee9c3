import type { Diagnosis } from '../../../core/node/diagnosis.ts';
import { isWell, toNodeStatus } from '../../../core/node/node-status.ts';
import { keyOf } from '../../../core/node/target.ts';
import { formatBytes, plural, truncate } from '../../../core/node/units.ts';
import { ACTIONS } from '../../../platform/slack/views/action-ids.ts';
import {
  actions,
  bold,
  button,
  type View,
  message,
  paragraph,
  prose,
} from '../../../platform/slack/views/blocks.ts';
import { headline } from './summary.ts';

const MAX_BUTTONS = 5;

export function whyNotChecked(typed: string, reason: 'unknown' | 'ambiguous'): string {
  return `\`${typed}\`: ${reason === 'unknown' ? 'there is no such node' : 'it fits several nodes'}`;
}

/** Many nodes at once, a line each. A string is why a name was not checked. */
export function rollCallView(answers: readonly (Diagnosis | string)[]): View {
  const diagnoses = answers.filter((answer) => typeof answer !== 'string');
  const unwell = diagnoses.filter((diagnosis) => !isWell(toNodeStatus(diagnosis, 0)));
  const title = `${plural(diagnoses.length, 'kubelet')} checked, ${diagnoses.length - unwell.length} healthy`;
  const lines = answers.map((answer) => {
    if (typeof answer === 'string') return prose(`❓ ${truncate(answer, 120)}`);
    const rss = answer.rssBytes === null ? '' : `, RSS ${formatBytes(answer.rssBytes)}`;
    return [headline({ ...answer, node: truncate(answer.node ?? '', 80) }) + rss];
  });
  return message(title, [
    paragraph([bold(title)], ...lines),
    actions(
      unwell
        .slice(0, MAX_BUTTONS)
        .map(({ cluster, node }, index) =>
          button(`Open ${node}`, `${ACTIONS.check}.${index}`, keyOf(cluster ?? '', node ?? '')),
        ),
    ),
  ]);
}
