import type { styleText } from 'node:util';
import type { Note } from '../../../core/node/evidence.ts';
import { kubeletOf, type NodeReport, othersOf } from '../../../core/node/report.ts';
import {
  accountAge,
  accountTable,
  accountTitle,
  isRestLarge,
  restText,
} from '../../../core/words/account.ts';
import { wordDiagnosis } from '../../../core/words/diagnosis-json.ts';
import { ALONGSIDE_TITLE, alongsideLines, isFileNote } from '../../../core/words/files.ts';
import { nodeHeadline, placed, type Standing } from '../../../core/words/headline.ts';
import { otherTexts } from '../../../core/words/others.ts';
import { printable } from '../../../platform/cli/terminal-text.ts';

type Style = Parameters<typeof styleText>[0];

const COLOURS: Readonly<Record<Standing, Style>> = {
  critical: 'red',
  high: 'red',
  low: 'red',
  suspect: 'yellow',
  troubled: 'yellow',
  unknown: 'magenta',
  well: 'green',
};

export type Paint = (style: Style, text: string) => string;

export function formatDiagnosis(facts: NodeReport, style: Paint): string {
  const report = wordDiagnosis(facts);
  const { cluster, node, verdict, severity, leak } = report;
  const { standing, text: headline } = nodeHeadline(facts);
  const name = [cluster, node].filter(Boolean).join('/');
  const isCaveat = ({ code }: Note): boolean => isFileNote({ kind: code });
  // Under a headline about something else, a bare "healthy" would seem to contradict it.
  const isBystander = verdict === 'healthy' && standing !== 'well' && !report.previousLeak;
  const labels = [
    (isBystander ? `${report.component}: ` : '') + (leak ? `${verdict}: ${leak.id}` : verdict),
    severity !== 'none' && `severity ${severity}`,
    kubeletOf(facts).version,
    report.observedAt,
  ];
  const section = (title: string, lines: readonly string[]): string[] =>
    lines.length === 0
      ? []
      : ['', style('bold', title), ...lines.map((line) => `  - ${printable(line)}`)];
  const texts = (notes: readonly Note[]): string[] => notes.map(({ text }) => text);
  return [
    style(COLOURS[standing], printable(placed({ ...facts, node: name }, headline))),
    style('dim', printable(labels.filter(Boolean).join(' · '))),
    ...texts(report.nodeProblems).map(printable),
    ...(isBystander ? [] : [printable(report.summary)]),
    ...texts(report.evidence.filter(({ code }) => code === 'grew-with-pods')),
    ...section('Bear in mind', texts(report.missing.filter(isCaveat))),
    ...othersOf(facts)
      .map(otherTexts)
      .flatMap(({ title, figures, advice }) => section(printable(title), [figures, ...advice])),
    ...section('What to do', texts(report.advice)),
    ...accountLines(facts, style),
    ...section('Evidence', texts(report.evidence.filter(({ code }) => code !== 'grew-with-pods'))),
    ...section('Where to look', [leak?.site ?? [], leak?.url ?? []].flat()),
    ...section(ALONGSIDE_TITLE, alongsideLines(facts)),
    ...section('Missing', texts(report.missing.filter((note) => !isCaveat(note)))),
    '',
  ].join('\n');
}

function accountLines({ account, memory, observedAt }: NodeReport, style: Paint): string[] {
  if (!account) return [];
  return [
    '',
    style('bold', accountTitle(account, memory.capacityBytes)) + accountAge(account, observedAt),
    ...[...accountTable(account), ...(isRestLarge(account) ? [restText(account)] : [])].map(
      (line) => `  ${line}`,
    ),
  ];
}
