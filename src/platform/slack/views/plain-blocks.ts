import type { AnyBlock, SectionBlock } from '@slack/types';

const MAX_SECTION_LENGTH = 3000;

/** A block, or anything inside one. */
interface Part {
  readonly type: string;
  readonly text?: string | Part;
  readonly elements?: readonly Part[];
  readonly url?: string;
  readonly user_id?: string;
  readonly fallback?: string;
}

/**
 * The same words and buttons in the oldest of Slack's blocks, for where it rejects the newer ones.
 * They are `plain_text`, so a cluster's text still cannot format, link or mention.
 */
export function plainBlocks(blocks: readonly AnyBlock[]): AnyBlock[] {
  return blocks.flatMap((block): AnyBlock[] =>
    block.type === 'actions' ? [block] : sectionsOf(textOf(block as Part)),
  );
}

function sectionsOf(text: string): SectionBlock[] {
  // A character takes two units of a string at most.
  const pieces = text.match(new RegExp(`[^]{1,${MAX_SECTION_LENGTH / 2}}`, 'gu')) ?? [];
  return pieces
    .filter((piece) => piece.trim() !== '')
    .map((piece) => ({ type: 'section', text: { type: 'plain_text', text: piece, emoji: false } }));
}

function textOf({ type, text = '', elements = [], url, user_id, fallback }: Part): string {
  const own = typeof text === 'string' ? text : textOf(text);
  const inner = elements.map(textOf);
  switch (type) {
    case 'rich_text_section':
      return inner.join('');
    case 'rich_text_list':
      return inner.map((item) => `• ${item}`).join('\n');
    case 'link':
      return `${own} (${url})`;
    case 'user':
      return `@${user_id}`;
    case 'date':
      return fallback ?? '';
    default:
      return own + inner.join('\n');
  }
}
