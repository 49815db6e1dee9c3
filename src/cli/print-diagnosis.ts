import { styleText } from 'node:util';
import type { Diagnosis, Note, Verdict } from '../diagnosis/diagnosis.ts';
import { printable, toJson } from './terminal-text.ts';

type Style = Parameters<typeof styleText>[0];

const HEADLINES: Readonly<Record<Verdict, readonly [text: string, colour: Style]>> = {
  leak: ['the kubelet is leaking', 'red'],
  suspect: ['the kubelet may be leaking', 'yellow'],
  healthy: ['the kubelet is healthy', 'green'],
  unknown: ['the kubelet could not be measured', 'magenta'],
};

export function printDiagnosis(
  diagnosis: Diagnosis,
  { json = false }: { json?: boolean } = {},
): void {
  process.stdout.write(json ? toJson(diagnosis) : formatDiagnosis(diagnosis, paint));
}

/** 1 if there is any leak, else 2 if any kubelet could not be measured, else 0. */
export function exitStatusOf(diagnoses: readonly Diagnosis[]): number {
  if (diagnoses.some(({ verdict }) => verdict === 'leak')) return 1;
  return diagnoses.some(({ verdict }) => verdict === 'unknown') ? 2 : 0;
}

export function formatDiagnosis(diagnosis: Diagnosis, style: typeof paint): string {
  const { cluster, node, verdict, severity, leak } = diagnosis;
  const [headline, colour] = HEADLINES[verdict];
  const name = [cluster, node].filter(Boolean).join('/');
  const facts = [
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
    style(colour, printable(name ? `${name}: ${headline}` : headline.replace('t', 'T'))),
    style('dim', printable(facts.filter(Boolean).join(' · '))),
    printable(diagnosis.summary),
    ...section('What to do', texts(diagnosis.advice)),
    ...section('Evidence', texts(diagnosis.evidence)),
    ...section('Where to look', [leak?.site ?? [], leak?.url ?? []].flat()),
    ...section('Missing', texts(diagnosis.missing)),
    '',
  ].join('\n');
}

/** Colours only a terminal that wants it. Node 20's `styleText` does not check by itself. */
export function paint(style: Style, text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;
}
