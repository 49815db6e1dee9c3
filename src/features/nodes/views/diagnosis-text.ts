import type { styleText } from 'node:util';
import type { Diagnosis } from '../../../core/node/diagnosis.ts';
import type { Note } from '../../../core/node/evidence.ts';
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

export function formatDiagnosis(facts: Diagnosis, style: Paint): string {
  const diagnosis = wordDiagnosis(facts);
  const { cluster, node, verdict, severity, leak } = diagnosis;
  const { standing, text: headline } = nodeHeadline(facts);
  const name = [cluster, node].filter(Boolean).join('/') || null;
  const isCaveat = ({ code }: Note): boolean => isFileNote({ kind: code });
  // Under a headline about something else, a bare "healthy" would seem to contradict it.
  const isBystander = verdict === 'healthy' && standing !== 'well' && !facts.previousLeak;
  const labels = [
    (isBystander ? `${diagnosis.component}: ` : '') + (leak ? `${verdict}: ${leak.id}` : verdict),
    severity !== 'none' && `severity ${severity}`,
    facts.version,
    diagnosis.observedAt,
  ];
  const section = (title: string, lines: readonly string[]): string[] =>
    lines.length === 0
      ? []
      : ['', style('bold', title), ...lines.map((line) => `  - ${printable(line)}`)];
  const texts = (notes: readonly Note[]): string[] => notes.map(({ text }) => text);
  return [
    style(COLOURS[standing], printable(placed({ ...facts, node: name }, headline))),
    style('dim', printable(labels.filter(Boolean).join(' · '))),
    ...texts(diagnosis.nodeProblems).map(printable),
    ...(isBystander ? [] : [printable(diagnosis.summary)]),
    ...texts(diagnosis.evidence.filter(({ code }) => code === 'grew-with-pods')),
    ...section('Bear in mind', texts(diagnosis.missing.filter(isCaveat))),
    ...facts.others
      .map(otherTexts)
      .flatMap(({ title, figures, advice }) => section(printable(title), [figures, ...advice])),
    ...section('What to do', texts(diagnosis.advice)),
    ...accountLines(facts, style),
    ...section(
      'Evidence',
      texts(diagnosis.evidence.filter(({ code }) => code !== 'grew-with-pods')),
    ),
    ...section('Where to look', [leak?.site ?? [], leak?.url ?? []].flat()),
    ...section(ALONGSIDE_TITLE, alongsideLines(facts)),
    ...section('Missing', texts(diagnosis.missing.filter((note) => !isCaveat(note)))),
    '',
  ].join('\n');
}

function accountLines({ account, nodeMemory, observedAt }: Diagnosis, style: Paint): string[] {
  if (!account) return [];
  return [
    '',
    style('bold', accountTitle(account, nodeMemory.capacityBytes)) +
      accountAge(account, observedAt),
    ...[...accountTable(account), ...(isRestLarge(account) ? [restText(account)] : [])].map(
      (line) => `  ${line}`,
    ),
  ];
}
