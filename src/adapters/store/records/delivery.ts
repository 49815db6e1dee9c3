import { z } from 'zod';
import { DAY_MS } from '../../../model/units.ts';
import type { Delivery } from '../../../services/ports/tables.ts';
import { FIRST_VERSION, NumberOrNull } from './common.ts';
import type { RecordKind } from './kind.ts';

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
