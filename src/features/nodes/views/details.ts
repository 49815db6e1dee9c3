import type { AnyBlock } from '@slack/types';
import type { Note } from '../../../core/node/evidence.ts';
import { type Profile, sampleIndexOf } from '../../../core/node/profile.ts';
import { type NodeReport, othersOf } from '../../../core/node/report.ts';
import { formatBytes, formatCount, truncate } from '../../../core/node/units.ts';
import { top } from '../../../core/profile/top.ts';
import { wordDiagnosis } from '../../../core/words/diagnosis-json.ts';
import { otherTexts } from '../../../core/words/others.ts';
import {
  bold,
  bullets,
  code,
  message,
  paragraph,
  prose,
  type View,
} from '../../../platform/slack/views/blocks.ts';
import { accountBlocks } from './whole-node.ts';

const ROWS = 5;
/** For one list, as JSON. The uploaded report has every note in full. */
const LIST_BUDGET = 2800;
const MAX_EVIDENCE = 6;

export function detailsView(report: NodeReport, heap: Profile | null): View {
  const title = `Details of ${report.node}, measured just now`;
  const { summary, evidence, advice, missing, nodeProblems } = wordDiagnosis(report);
  const others = othersOf(report)
    .map(otherTexts)
    .map((other) => ({
      text: [`${other.title}.`, other.figures, ...other.advice.slice(0, 1)].join(' '),
    }));
  return message(title, [
    paragraph(
      [bold(title)],
      [...(others.length + nodeProblems.length > 0 ? ['The kubelet: '] : []), ...prose(summary)],
    ),
    ...noteList('On the node', [...nodeProblems, ...others]),
    ...accountBlocks(report, { withRest: true }),
    ...noteList('Evidence', evidence.slice(0, MAX_EVIDENCE)),
    ...noteList('What to do', advice),
    ...noteList('What was missing', missing),
    heap && topFunctions(heap, 'inuse_space', 'Top functions by bytes', formatBytes),
    heap && topFunctions(heap, 'inuse_objects', 'Top functions by objects', formatCount),
  ]);
}

export function noteList(
  heading: string,
  notes: readonly Pick<Note, 'text'>[],
): (AnyBlock | null)[] {
  let size = 0;
  const lines = notes
    .map(({ text }) => prose(text))
    .filter((line) => (size += JSON.stringify(paragraph(line)).length) <= LIST_BUDGET);
  return lines.length === 0 ? [] : [paragraph([bold(heading)]), bullets(lines)];
}

function topFunctions(
  heap: Profile,
  sampleIndex: string,
  heading: string,
  format: (amount: number) => string,
): AnyBlock | null {
  if (sampleIndexOf(heap, sampleIndex) < 0) return null;
  const rows = top(heap, { sampleIndex }).rows.filter(({ flat }) => flat > 0);
  // Without its import path a name fits a phone's line.
  const short = (name: string): string => truncate(name.replace(/^[\w./-]*\//, ''), 80);
  return paragraph(
    [bold(heading)],
    ...rows.slice(0, ROWS).map(({ name, flat }) => [`${format(flat)}  `, code(short(name))]),
  );
}
