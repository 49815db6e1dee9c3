import type { styleText } from 'node:util';
import { kubeletOf, type NodeReport, type Status } from '../../../core/node/report.ts';
import { programIdOf } from '../../../core/words/report-json.ts';
import { headlineText, isBystander } from '../../../core/words/headline.ts';
import { plainText, type Section, sectionsOf } from '../../../core/words/sections.ts';
import { printable } from '../../../platform/cli/terminal-text.ts';

type Style = Parameters<typeof styleText>[0];
export type Paint = (style: Style, text: string) => string;

const COLOURS: Readonly<Record<Status, Style>> = {
  trouble: 'red',
  watch: 'yellow',
  unknown: 'magenta',
  ok: 'green',
};

/** A report for a terminal. */
export function reportForTerminal(
  report: NodeReport,
  paint: Paint,
  more: readonly Section[] = [],
): string {
  const { component, verdict, severity, leak, version, observedAt } = kubeletOf(report);
  const node = [report.cluster, report.node].filter(Boolean).join('/');
  const labels = [
    [isBystander(report) && programIdOf(component), verdict, leak?.id].filter(Boolean).join(': '),
    severity !== 'none' && `severity ${severity}`,
    version,
    observedAt,
  ];
  return [
    paint(COLOURS[report.status], printable(headlineText({ ...report, node }))),
    paint('dim', printable(labels.filter(Boolean).join(' · '))),
    ...[...sectionsOf(report, 'full'), ...more].flatMap((section) => linesOf(section, paint)),
    '',
  ].join('\n');
}

function linesOf({ title, table, sentences }: Section, paint: Paint): string[] {
  const texts = sentences.map((sentence) => printable(plainText(sentence)));
  if (title === undefined) return texts;
  const body = table ? [...table, ...texts] : texts.map((text) => `- ${text}`);
  return ['', paint('bold', printable(title)), ...body.map((line) => `  ${line}`)];
}
