import type { AnyBlock } from '@slack/types';
import { kubeletOf, othersOf } from '../../../core/node/report.ts';
import { wordDiagnosis } from '../../../core/words/diagnosis-json.ts';
import { ALONGSIDE_TITLE, alongsideLines, isFileNote } from '../../../core/words/files.ts';
import { missingNote } from '../../../core/words/missing.ts';
import { componentName } from '../../../core/words/phrases.ts';
import {
  bold,
  footnote,
  message,
  paragraph,
  prose,
  type View,
} from '../../../platform/slack/views/blocks.ts';
import {
  type DrawnVerdict,
  headline,
  noteList,
  otherBlocks,
  problemLines,
  summaryLine,
} from '../../nodes/index.ts';

const MAX_ADVICE = 3;
const MAX_EVIDENCE = 4;

/** It has no buttons and no subject for its thread: anyone can write any node's name into a file. */
export function fileVerdictView({ report, unread }: DrawnVerdict): View {
  const { summary, evidence, advice, severity } = wordDiagnosis(report);
  const kubelet = kubeletOf(report);
  const hasOthers = othersOf(report).length > 0;
  // Under a headline about another program, a healthy kubelet's sentence would seem to be about that.
  const isBystander = hasOthers && kubelet.verdict === 'healthy';
  const caveats = kubelet.missing.filter((each) => isFileNote(each) || each.kind === 'gap');
  const list = (heading: string, texts: readonly string[]): (AnyBlock | null)[] =>
    noteList(
      heading,
      texts.map((text) => ({ text })),
    );
  return message(`${headline(report)}. ${summary}`, [
    paragraph(
      [bold(headline(report))],
      ...problemLines(report),
      isBystander ? null : summaryLine(report),
    ),
    paragraph(...advice.slice(0, MAX_ADVICE).map(({ text }) => prose(text))),
    ...otherBlocks(report),
    ...noteList(
      hasOthers ? `Evidence on ${componentName(kubelet.component)}` : 'Evidence',
      evidence.slice(0, MAX_EVIDENCE),
    ),
    ...list(ALONGSIDE_TITLE, alongsideLines(report)),
    ...list('Bear in mind', [
      ...caveats.map((each) => missingNote(each, kubelet).text),
      ...unread.slice(0, 3).map(({ cause }) => `Left out: ${cause}`),
    ]),
    footnote(
      `${severity === 'none' ? '' : `Severity ${severity}. `}Judged from this message alone. No command was run, and nothing that the bot knows of a node has changed.`,
    ),
  ]);
}
