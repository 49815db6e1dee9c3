import type { AnyBlock } from '@slack/types';
import { wordDiagnosis } from '../../../core/words/diagnosis-json.ts';
import { ALONGSIDE_TITLE, alongsideLines, isFileNote } from '../../../core/words/files.ts';
import { missingNote } from '../../../core/words/missing.ts';
import { componentName } from '../../../core/words/phrases.ts';
import {
  bold,
  footnote,
  type View,
  message,
  paragraph,
  prose,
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
export function fileVerdictView({ diagnosis, unread }: DrawnVerdict): View {
  const { summary, evidence, advice, severity } = wordDiagnosis(diagnosis);
  const hasOthers = diagnosis.others.length > 0;
  // Under a headline about another program, a healthy kubelet's sentence would seem to be about that.
  const isBystander = hasOthers && diagnosis.verdict === 'healthy';
  const caveats = diagnosis.missing.filter((each) => isFileNote(each) || each.kind === 'gap');
  const list = (heading: string, texts: readonly string[]): (AnyBlock | null)[] =>
    noteList(
      heading,
      texts.map((text) => ({ text })),
    );
  return message(`${headline(diagnosis)}. ${summary}`, [
    paragraph(
      [bold(headline(diagnosis))],
      ...problemLines(diagnosis),
      isBystander ? null : summaryLine(diagnosis),
    ),
    paragraph(...advice.slice(0, MAX_ADVICE).map(({ text }) => prose(text))),
    ...otherBlocks(diagnosis),
    ...noteList(
      hasOthers ? `Evidence on ${componentName(diagnosis.component)}` : 'Evidence',
      evidence.slice(0, MAX_EVIDENCE),
    ),
    ...list(ALONGSIDE_TITLE, alongsideLines(diagnosis)),
    ...list('Bear in mind', [
      ...caveats.map((each) => missingNote(each, diagnosis).text),
      ...unread.slice(0, 3).map(({ cause }) => `Left out: ${cause}`),
    ]),
    footnote(
      `${severity === 'none' ? '' : `Severity ${severity}. `}Judged from this message alone. No command was run, and nothing that the bot knows of a node has changed.`,
    ),
  ]);
}
