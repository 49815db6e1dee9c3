import type { AnyBlock } from '@slack/types';
import type { Leak } from '../../../core/node/diagnosis.ts';
import type { NodeReport } from '../../../core/node/report.ts';
import { snoozeNameOf } from '../../../core/node/cause.ts';
import { plural, truncate } from '../../../core/node/units.ts';
import { urgencyOf } from '../../../core/node/worst-first.ts';
import { MARKS } from '../../../core/words/headline.ts';
import { componentName } from '../../../core/words/phrases.ts';
import { titleOf } from '../../../core/words/summary.ts';
import { aboutNodes } from '../../../platform/slack/thread-subject.ts';
import {
  actions,
  bold,
  footnote,
  message,
  paragraph,
  reply,
  type View,
} from '../../../platform/slack/views/blocks.ts';
import { urgent } from '../../../platform/slack/views/notifying.ts';
import {
  causeLines,
  headlineOf,
  inspectButton,
  sentence,
  summaryView,
  troubleLines,
  versionName,
} from '../../nodes/index.ts';
import type { LeakAlert, PressureAlert } from '../rules/due-alerts.ts';

const MAX_PRESSED_NODES = 8;

const PREFIXES = {
  raised: '',
  worse: 'Worse: ',
  returned: 'Again: ',
  uncovered: 'Needs a person: ',
} as const;

export function alertView(alert: LeakAlert, restartBlocks: readonly AnyBlock[]): View {
  if (alert.reason === 'mitigated' || alert.reason === 'cleared') {
    const [mark, headline, detail] = alert.reason === 'cleared' ? cleared(alert) : mitigated(alert);
    return reply(
      `${headline} (${alert.cluster})`,
      [`${mark} `, bold(headline), ` · ${alert.cluster}`],
      ['The leak: ', ...sentence(leakName(alert.leak)), '.'],
      [detail],
    );
  }
  const prefix = PREFIXES[alert.reason];
  const snooze = `To quiet this: /kubelet-check snooze ${alert.cluster}/${truncate(snoozeNameOf(alert.leak), 100)} 1d`;
  const { severity, nodes, firstEviction } = alert.group;
  const { node, inMs: leftMs } = firstEviction ?? { node: nodes[0].node, inMs: null };
  const view = message(`${prefix}${headlineOf(alert.group)} (${alert.cluster})`, [
    paragraph(...causeLines(alert.group, { prefix })),
    alert.reason === 'uncovered'
      ? paragraph(['No standing approval takes care of this any more.'])
      : null,
    ...restartBlocks,
    actions([inspectButton({ cluster: alert.cluster, node }, [alert.leak.component?.id])]),
    alert.reason === 'raised' && severity !== 'critical' ? footnote(snooze) : null,
  ]);
  const cause = { id: alert.group.cause, snoozeName: snoozeNameOf(alert.leak) };
  const names = nodes.map((each) => each.node);
  const about = { ...aboutNodes(alert.cluster, names), cause };
  return urgent({ severity, node, more: nodes.length - 1, leftMs }, { ...view, about });
}

function leakName({ symptom, component }: Leak): string {
  return (
    titleOf(symptom) + (component ? `, in ${component.family ?? componentName(component)}` : '')
  );
}

type Wording = readonly [mark: string, headline: string, detail: string];

function mitigated(alert: LeakAlert & { reason: 'mitigated' }): Wording {
  const { restarted, stillLeaking, leak } = alert;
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

function cleared({ by, nodes, leak }: LeakAlert & { reason: 'cleared' }): Wording {
  return [
    '✅',
    `All clear: fix verified on ${plural(nodes, 'node')}`,
    by === 'proof'
      ? 'The kubelets have done enough pod syncs to show the leak, and their profiles show none.'
      : `The ${leak.component?.noun ?? 'kubelet'}s have stayed healthy for longer than the leak took to show.`,
  ];
}

/** One node gets its whole report, if there is one. Several get a line each. */
export function pressureView(
  { cluster, nodes }: PressureAlert,
  report: NodeReport | null,
  nowMs: number,
): View {
  const title = `${plural(nodes.length, 'node')} in ${cluster} ${nodes.length === 1 ? 'is' : 'are'} short of memory`;
  const view = report
    ? summaryView(report, [])
    : message(`${MARKS.high} ${title}`, [
        paragraph([`${MARKS.high} `, bold(title)], ...troubleLines(nodes, MAX_PRESSED_NODES)),
        footnote('Check a node by its name to see where all its memory goes.'),
      ]);
  const names = nodes.map(({ node }) => node);
  return urgent(urgencyOf(nodes, nowMs), { ...view, about: aboutNodes(cluster, names) });
}
