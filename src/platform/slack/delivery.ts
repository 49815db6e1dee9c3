import { z } from 'zod';
import { DAY_MS } from '../../core/node/units.ts';
import type { Delivery } from '../store/table.ts';
import { FIRST_VERSION, NumberOrNull } from '../store/common-schemas.ts';
import type { RecordKind } from '../store/kind.ts';

/** The kind of record for one sort of post. `result` is what such a post returns. */
export function deliveryKind<T, Stored>(
  name: string,
  result: Pick<RecordKind<T, Stored>, 'schema' | 'read' | 'write'>,
): RecordKind<Delivery<T>, Delivery<Stored>> {
  return {
    name,
    ...FIRST_VERSION,
    schema: z.union([
      z.object({ status: z.literal('claimed'), by: z.string(), noticedAtMs: NumberOrNull }),
      z.object({ status: z.literal('failed'), retryAtMs: z.number(), mayRepeat: z.boolean() }),
      z.object({ status: z.literal('posted'), result: result.schema }),
    ]) as z.ZodType<Delivery<Stored>>,
    ttlMs: 7 * DAY_MS,
    read: (post) =>
      post.status === 'posted' ? { ...post, result: result.read(post.result) } : post,
    write: (post) =>
      post.status === 'posted' ? { ...post, result: result.write(post.result) } : post,
  };
}
