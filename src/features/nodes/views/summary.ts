import type { AnyBlock } from '@slack/types';
import type { Reading } from '../../../core/node/reading.ts';
import { kubeletOf, type NodeReport } from '../../../core/node/report.ts';
import { keyOf } from '../../../core/node/target.ts';
import { plural, truncate } from '../../../core/node/units.ts';
import { headline, isBystander } from '../../../core/words/headline.ts';
import {
  gistOf,
  kubeletFigures,
  plainText,
  type Section,
  sectionsOf,
  type Sentence,
} from '../../../core/words/sections.ts';
import { ACTIONS } from '../../../platform/slack/views/action-ids.ts';
import {
  actions,
  bold,
  button,
  footnote,
  message,
  paragraph,
  time,
  type View,
} from '../../../platform/slack/views/blocks.ts';
import { trendChart } from '../../../platform/slack/views/chart.ts';
import { sectionBlocks, toLine } from './slack-sections.ts';

/** `restartBlocks` offer a restart, or say why there is none. */
export function summaryView(
  report: NodeReport,
  readings: readonly Reading[],
  restartBlocks: readonly (AnyBlock | null)[] = [],
): View {
  const { verdict, previousLeak } = kubeletOf(report);
  const key = keyOf(report.cluster, report.node);
  const sections = sectionsOf(report, 'brief');
  const sentencesOf = (wanted: Section['id']): readonly Sentence[] =>
    sections.find(({ id }) => id === wanted)?.sentences ?? [];
  // A healthy kubelet's chart would draw the eye from what is wrong.
  const hasChart = verdict !== 'unknown' && (!isBystander(report) || previousLeak !== null);
  return message(`${headline(report)}. ${gistOf(report)}`, [
    ...sectionBlocks(
      [bold(headline(report))],
      sections.filter(({ id }) => id !== 'evidence' && id !== 'missing'),
    ),
    hasChart ? trendChart(readings) : null,
    paragraph(...sentencesOf('evidence').map(toLine)),
    ...restartBlocks,
    actions([button('Check again', ACTIONS.check, key), button('Details', ACTIONS.details, key)]),
    footnote([whereLine(report), ...sentencesOf('missing').slice(0, 1).map(plainText)].join('\n')),
  ]);
}

export function departedView(report: NodeReport, leftAtMs: number): View {
  const title = `${report.node} has left the cluster`;
  const lead = sectionsOf(report, 'full').filter(({ id }) => id === 'lead');
  const opening = [
    bold(title),
    ' (',
    time(leftAtMs),
    '). Its last verdict:',
    '\n',
    headline(report),
  ];
  return message(title, [
    ...sectionBlocks(opening, lead),
    paragraph(...kubeletFigures(report).map(toLine)),
    footnote(whereLine(report)),
  ]);
}

function whereLine(report: NodeReport): string {
  const { component, version, pods, verdict, severity } = kubeletOf(report);
  return [
    report.cluster,
    version && `${component.noun} ${truncate(version, 60)}`,
    pods === null ? null : plural(pods, 'pod'),
    verdict === 'leak' ? `severity ${severity}` : null,
  ]
    .filter(Boolean)
    .join(' · ');
}
