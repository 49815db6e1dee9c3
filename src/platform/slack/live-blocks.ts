// A view that tells of one moment, such as an alert, can hold blocks that must stay true, such as a
// restart's button. Only those are rendered again.
import type { AnyBlock } from '@slack/types';
import * as z from 'zod';
import type { MessageKind, Rendering } from './message.ts';
import type { View } from './views/blocks.ts';

interface LiveBlocks {
  readonly type: 'live';
  /** The name of a `MessageKind`, of whose rendering only the blocks are used. */
  readonly kind: string;
  readonly cluster: string;
  readonly subject: unknown;
  readonly blocks: readonly AnyBlock[];
}

/** Stands in a view as one block. `blocks` is how the subject looks now. */
export function live(
  about: Pick<LiveBlocks, 'kind' | 'cluster' | 'subject'>,
  blocks: readonly AnyBlock[],
): AnyBlock {
  const block: LiveBlocks = { type: 'live', ...about, blocks };
  return block;
}

export function isLive(block: AnyBlock): block is LiveBlocks {
  return block.type === 'live';
}

/** The blocks as Slack gets them. */
export function flatBlocks({ blocks }: View): AnyBlock[] {
  return blocks.flatMap((block) => (isLive(block) ? block.blocks : block));
}

export const StoredView = z.custom<View>(
  (view) =>
    z.object({ text: z.string(), blocks: z.array(z.looseObject({})) }).safeParse(view).success,
);

export const LIVE_VIEW = 'live-view';

/** The kind of message whose subject is a posted view. It is final once all its blocks are. */
export function liveViewKind(kinds: ReadonlyMap<string, MessageKind<unknown>>): MessageKind<View> {
  return {
    name: LIVE_VIEW,
    subject: StoredView,
    async render(view, message) {
      let changes: Rendering['changes'];
      const blocks: AnyBlock[] = [];
      for (const block of view.blocks) {
        const now = isLive(block)
          ? await kinds.get(block.kind)?.render(block.subject, message)
          : null;
        changes ??= now?.changes;
        blocks.push(...flatBlocks(now?.view ?? { ...view, blocks: [block] }));
      }
      return { view: { ...view, blocks }, changes };
    },
  };
}
