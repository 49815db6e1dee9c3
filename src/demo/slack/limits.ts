import * as z from 'zod';
import { BlockSchema, isUnique, Option } from './block-schema.ts';
import { partsOf } from './message.ts';

/** Slack documents no limit for a whole message, but has refused one with 11,341 characters. */
const MAX_BLOCK_TEXT = 10_000;
/** The limit of chat.update. Any message may be updated, so it is held against them all. */
const MAX_FALLBACK_TEXT = 4000;

const Blocks = z
  .array(BlockSchema)
  .max(50)
  .superRefine((blocks, context) => {
    const count = (type: string): number => blocks.filter((block) => block.type === type).length;
    const length = partsOf(blocks).reduce(
      (sum, { text }) => sum + (typeof text === 'string' ? text.length : 0),
      0,
    );
    if (!isUnique(blocks.flatMap(({ block_id }) => block_id ?? []))) {
      context.addIssue('block_id must be unique within a message');
    }
    if (count('table') > 1) context.addIssue('only one table is allowed');
    if (count('data_visualization') > 2) context.addIssue('only two charts are allowed');
    if (length > MAX_BLOCK_TEXT) {
      context.addIssue(`${length} characters of text, over ${MAX_BLOCK_TEXT}`);
    }
  });

const Message = z.object({
  // Stricter than Slack, which would take blocks alone and then notify with nothing to read.
  text: z.string('fallback text is required').min(1).max(MAX_FALLBACK_TEXT),
  blocks: Blocks.optional(),
});

/** Every way in which a message breaks Slack's limits, each with its place. Empty if none. */
export function checkMessage(message: { text?: unknown; blocks?: unknown }): string[] {
  return violationsOf(Message, message);
}

export function checkBlocks(blocks: unknown): string[] {
  return violationsOf(z.object({ blocks: Blocks }), { blocks });
}

/** The same for the answer to a `block_suggestion`. */
export function checkOptions(options: unknown): string[] {
  return violationsOf(z.object({ options: z.array(Option).max(100) }), { options });
}

function violationsOf(schema: z.ZodType, value: unknown): string[] {
  const issues = schema.safeParse(value).error?.issues ?? [];
  return issues.map(({ path, message }) => `${message} [json-pointer:/${path.join('/')}]`);
}
