import type { AnyBlock } from '@slack/types';
import { kubeletOf, type NodeReport, othersOf } from '../../../core/node/report.ts';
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

export function problemLines({ problems }: NodeReport): Line[] {
  return problems.slice(0, MAX_PROBLEMS).map((problem) => prose(problemText(problem)));
}

export function otherBlocks(report: NodeReport): (AnyBlock | null)[] {
  const others = othersOf(report);
  const more = others.length - MAX_OTHERS;
  return [
    ...others.slice(0, MAX_OTHERS).map((other, at) => {
      const { title, figures, advice } = otherTexts(other);
      // The headline has named the first, and nothing has come between.
      const isNamed =
        at === 0 && report.problems.length === 0 && kubeletOf(report).verdict === 'healthy';
      return paragraph(
        [...(isNamed ? [] : [bold(`${title}. `)]), ...prose(figures)],
        ...advice.slice(0, 2).map(prose),
      );
    }),
    more > 0 ? paragraph([`And ${more} more: see Details.`]) : null,
  ];
}

/** `withRest` explains what is not accounted for even if there is little of it. */
export function accountBlocks(report: NodeReport, { withRest = false } = {}): (AnyBlock | null)[] {
  const { account, memory, observedAt } = report;
  if (!account) return [];
  const age = accountAge(account, observedAt);
  const table = { type: 'text', text: accountTable(account).join('\n') || ' ' } as const;
  return [
    paragraph([bold(accountTitle(account, memory.capacityBytes)), ...(age ? [age] : [])]),
    { type: 'rich_text', elements: [{ type: 'rich_text_preformatted', elements: [table] }] },
    withRest || isRestLarge(account) ? paragraph(prose(restText(account))) : null,
  ];
}
