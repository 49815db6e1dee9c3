import type { AnyBlock } from '@slack/types';
import type { Diagnosis } from '../../../core/node/diagnosis.ts';
import {
  accountAge,
  accountTable,
  accountTitle,
  isRestLarge,
  restText,
} from '../../../core/words/account.ts';
import { problemText } from '../../../core/words/node-problems.ts';
import { otherTexts } from '../../../core/words/others.ts';
import { bold, type Line, paragraph, prose } from '../../../platform/slack/views/blocks.ts';

// The parts of a message that are about the node, and not its kubelet.

const MAX_PROBLEMS = 4;
const MAX_OTHERS = 2;

export function problemLines({ nodeProblems }: Diagnosis): Line[] {
  return nodeProblems.slice(0, MAX_PROBLEMS).map((problem) => prose(problemText(problem)));
}

export function otherBlocks({ others, nodeProblems, verdict }: Diagnosis): (AnyBlock | null)[] {
  const more = others.length - MAX_OTHERS;
  return [
    ...others.slice(0, MAX_OTHERS).map((other, at) => {
      const { title, figures, advice } = otherTexts(other);
      // The headline has named the first, and nothing has come between.
      const isNamed = at === 0 && nodeProblems.length === 0 && verdict === 'healthy';
      return paragraph(
        [...(isNamed ? [] : [bold(`${title}. `)]), ...prose(figures)],
        ...advice.slice(0, 2).map(prose),
      );
    }),
    more > 0 ? paragraph([`And ${more} more: see Details.`]) : null,
  ];
}

/** `withRest` explains what is not accounted for even if there is little of it. */
export function accountBlocks(
  diagnosis: Diagnosis,
  { withRest = false } = {},
): (AnyBlock | null)[] {
  const { account, nodeMemory, observedAt } = diagnosis;
  if (!account) return [];
  const age = accountAge(account, observedAt);
  const table = { type: 'text', text: accountTable(account).join('\n') || ' ' } as const;
  return [
    paragraph([bold(accountTitle(account, nodeMemory.capacityBytes)), ...(age ? [age] : [])]),
    { type: 'rich_text', elements: [{ type: 'rich_text_preformatted', elements: [table] }] },
    withRest || isRestLarge(account) ? paragraph(prose(restText(account))) : null,
  ];
}
