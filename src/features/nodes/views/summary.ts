import type { AnyBlock, Button } from '@slack/types';
import type { Reading } from '../../../core/node/reading.ts';
import { isWell, kubeletOf, type NodeReport } from '../../../core/node/report.ts';
import { keyOf, type Target } from '../../../core/node/target.ts';
import { plural, truncate } from '../../../core/node/units.ts';
import { headline, headlineText } from '../../../core/words/headline.ts';
import {
  gistOf,
  hasChart,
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
  type Line,
  message,
  paragraph,
  time,
  type View,
} from '../../../platform/slack/views/blocks.ts';
import { trendChart } from '../../../platform/slack/views/chart.ts';
import type { Departed } from '../node-repository.ts';
import { type Episode, latestOf } from '../rules/episodes.ts';
import { sectionBlocks, toLine } from './slack-sections.ts';

/** `restartBlocks` offer a restart, or say why there is none. */
export function summaryView(
  report: NodeReport,
  readings: readonly Reading[],
  restartBlocks: readonly (AnyBlock | null)[] = [],
): View {
  const key = keyOf(report.cluster, report.node);
  const leaking = report.components.filter(({ leak }) => leak);
  const sections = sectionsOf(report, 'brief');
  const sentencesOf = (wanted: Section['id']): readonly Sentence[] =>
    sections.find(({ id }) => id === wanted)?.sentences ?? [];
  return message(`${headline(report)}. ${gistOf(report)}`, [
    ...sectionBlocks(
      [bold(headline(report))],
      sections.filter(({ id }) => id !== 'evidence' && id !== 'missing'),
    ),
    hasChart(report) ? trendChart(readings) : null,
    paragraph(...sentencesOf('evidence').map(toLine)),
    ...restartBlocks,
    actions([
      inspectButton(report, [report.cause?.kind, ...leaking.map(({ component }) => component.id)]),
      button('Check again', ACTIONS.check, key),
      button('Details', ACTIONS.details, key),
    ]),
    footnote([whereLine(report), ...sentencesOf('missing').slice(0, 1).map(plainText)].join('\n')),
  ]);
}

/** Null unless one of these holders is where only a look inside the node can tell more. */
export function inspectButton(
  { cluster, node }: Target,
  holders: readonly (string | undefined)[],
): Button | null {
  return holders.some((kind) => kind === 'host' || kind === 'runtime' || kind === 'unaccounted')
    ? button('Who holds it?', ACTIONS.inspect, keyOf(cluster, node))
    : null;
}

/** It is never green, since the node can no longer be measured. */
export function departedView({ report, episodes, leftAtMs }: Departed): View {
  const title = `${report.node} has left the cluster`;
  const left: Line = [bold(title), ' (', time(leftAtMs), ').'];
  const kept = latestOf(episodes)?.report ?? report;
  if (!isWell(kept)) return keptView(`${title}. ${headline(kept)}`, left, kept);
  return message(title, [
    paragraph(left, ['No trouble with its memory is on record.']),
    footnote(whereLine(report)),
  ]);
}

/** For a line in a list. */
export function departedText({ report, episodes }: Departed): string {
  const kept = latestOf(episodes)?.report ?? report;
  return `${report.node} has left the cluster${isWell(kept) ? '' : `. ${headlineText(kept)}`}`;
}

/** The cause of trouble that has passed, on a node that is still there. */
export function pastView({ report }: Episode, now: NodeReport): View {
  return keptView(`Earlier: ${headline(report)}`, [bold('Now: '), headline(now)], report);
}

function keptView(fallback: string, opening: Line, report: NodeReport): View {
  const atMs = Date.parse(report.observedAt ?? '');
  const when = Number.isNaN(atMs) ? ['Earlier'] : ['As of ', time(atMs)];
  const sections = sectionsOf(report, 'brief').filter(({ id }) => id !== 'missing');
  return message(fallback, [
    paragraph(opening),
    ...sectionBlocks([...when, ':\n', bold(headline(report))], sections),
    footnote(`${whereLine(report)}\nFor the write-up, type: report ${report.node}`),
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
