import type { AnyBlock } from '@slack/types';
import type { Leak } from '../../../core/node/diagnosis.ts';
import { snoozeNameOf } from '../../../core/node/snooze-name.ts';
import { plural, truncate } from '../../../core/node/units.ts';
import { componentName } from '../../../core/words/phrases.ts';
import { titleOf } from '../../../core/words/summary.ts';
import {
  bold,
  footnote,
  type View,
  message,
  paragraph,
} from '../../../platform/slack/views/blocks.ts';
import { urgent } from '../../../platform/slack/views/notifying.ts';
import { causeLines, headlineOf, sentence, versionName } from '../../nodes/index.ts';
import type { Alert } from '../rules/alert-rules.ts';

export const MAY_REPEAT = 'This may repeat an earlier message, whose delivery was never confirmed.';

const PREFIXES = { raised: '', worse: 'Worse: ', returned: 'Again: ' } as const;

export function alertView(
  alert: Alert,
  restartBlocks: readonly AnyBlock[],
  mayRepeat: boolean,
): View {
  const repeat = mayRepeat ? footnote(MAY_REPEAT) : null;
  if (alert.kind === 'mitigated' || alert.kind === 'cleared') {
    const [mark, headline, detail] = alert.kind === 'cleared' ? cleared(alert) : mitigated(alert);
    return message(`${headline} (${alert.cluster})`, [
      paragraph(
        [`${mark} `, bold(headline), ` · ${alert.cluster}`],
        ['The leak: ', ...sentence(leakName(alert.leak)), '.'],
        [detail],
      ),
      repeat,
    ]);
  }
  const prefix = PREFIXES[alert.kind];
  const snooze = `To quiet this: /kubelet-check snooze ${alert.cluster}/${truncate(snoozeNameOf(alert.leak), 100)} 1d`;
  const view = message(`${prefix}${headlineOf(alert.group)} (${alert.cluster})`, [
    paragraph(...causeLines(alert.group, { prefix })),
    ...restartBlocks,
    alert.kind === 'raised' && alert.group.severity !== 'critical' ? footnote(snooze) : null,
    repeat,
  ]);
  const { severity, nodes, firstEviction } = alert.group;
  const { node, inMs: leftMs } = firstEviction ?? { node: nodes[0].node, inMs: null };
  return urgent({ severity, node, more: nodes.length - 1, leftMs }, view);
}

function leakName({ symptom, component }: Leak): string {
  return (
    titleOf(symptom) + (component ? `, in ${component.family ?? componentName(component)}` : '')
  );
}

type Wording = readonly [mark: string, headline: string, detail: string];

function mitigated({ restarted, stillLeaking, leak }: Alert & { kind: 'mitigated' }): Wording {
  const freed = leak.component
    ? `memory freed on ${plural(restarted, 'node')}`
    : `${plural(restarted, 'kubelet')} restarted`;
  const how = restarted === 0 ? 'the leaking nodes are gone' : freed;
  const detail = [
    'The cause is not shown to be fixed, so expect it again.',
    leak.upgradeTo === null ? '' : `The fix is in ${versionName(leak.upgradeTo)}.`,
    stillLeaking === 0 ? '' : `Still leaking, but less urgently: ${plural(stillLeaking, 'node')}.`,
  ];
  return ['🟡', `Mitigated: ${how}`, detail.filter(Boolean).join(' ')];
}

function cleared({ by, nodes, leak }: Alert & { kind: 'cleared' }): Wording {
  return [
    '✅',
    `All clear: fix verified on ${plural(nodes, 'node')}`,
    by === 'proof'
      ? 'The kubelets have done enough pod syncs to show the leak, and their profiles show none.'
      : `The ${leak.component?.noun ?? 'kubelet'}s have stayed healthy for longer than the leak took to show.`,
  ];
}
