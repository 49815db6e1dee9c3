import { kubeletOf } from '../../../core/node/report.ts';
import { headline } from '../../../core/words/headline.ts';
import { gistOf, sectionsOf } from '../../../core/words/sections.ts';
import { bold, footnote, message, type View } from '../../../platform/slack/views/blocks.ts';
import { type DrawnVerdict, sectionBlocks } from '../../nodes/index.ts';

const MAX_UNREAD = 3;

/** It has no buttons and no subject for its thread: anyone can write any node's name into a file. */
export function fileVerdictView({ report, unread }: DrawnVerdict): View {
  const { severity } = kubeletOf(report);
  const sentences = unread.slice(0, MAX_UNREAD).map(({ cause }) => [`Left out: ${cause}`]);
  return message(`${headline(report)}. ${gistOf(report)}`, [
    ...sectionBlocks(
      [bold(headline(report))],
      [...sectionsOf(report, 'full'), { id: 'caveats', sentences }],
    ),
    footnote(
      `${severity === 'none' ? '' : `Severity ${severity}. `}Judged from this message alone. No command was run, and nothing that the bot knows of a node has changed.`,
    ),
  ]);
}
