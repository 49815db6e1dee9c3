import type { styleText } from 'node:util';
import type { Diagnosis, Verdict } from '../../model/diagnosis.ts';
import type { Note } from '../../model/evidence.ts';
import { wordDiagnosis } from '../words/diagnosis-json.ts';
import { capitalised } from '../words/phrases.ts';
import { printable } from './terminal-text.ts';

type Style = Parameters<typeof styleText>[0];

const HEADLINES: Readonly<Record<Verdict, readonly [text: string, colour: Style]>> = {
  leak: ['is leaking', 'red'],
  suspect: ['may be leaking', 'yellow'],
  healthy: ['is healthy', 'green'],
  unknown: ['could not be measured', 'magenta'],
};

export type Paint = (style: Style, text: string) => string;

export function formatDiagnosis(facts: Diagnosis, style: Paint): string {
  const diagnosis = wordDiagnosis(facts);
  const { cluster, node, verdict, severity, leak } = diagnosis;
  const [state, colour] = HEADLINES[verdict];
  const headline = `the ${facts.component.noun} ${state}`;
  const name = [cluster, node].filter(Boolean).join('/');
  const labels = [
    leak ? `${verdict}: ${leak.id}` : verdict,
    severity !== 'none' && `severity ${severity}`,
    diagnosis.kubeletVersion,
    diagnosis.observedAt,
  ];
  const section = (title: string, lines: readonly string[]): string[] =>
    lines.length === 0
      ? []
      : ['', style('bold', title), ...lines.map((line) => `  - ${printable(line)}`)];
  const texts = (notes: readonly Note[]): string[] => notes.map(({ text }) => text);
  return [
    style(colour, printable(name ? `${name}: ${headline}` : capitalised(headline))),
    style('dim', printable(labels.filter(Boolean).join(' · '))),
    printable(diagnosis.summary),
    ...section('What to do', texts(diagnosis.advice)),
    ...section('Evidence', texts(diagnosis.evidence)),
    ...section('Where to look', [leak?.site ?? [], leak?.url ?? []].flat()),
    ...section('Missing', texts(diagnosis.missing)),
    '',
  ].join('\n');
}
