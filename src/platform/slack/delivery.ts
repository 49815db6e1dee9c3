import { z } from 'zod';
import { DAY_MS } from '../../core/node/units.ts';
import { NumberOrNull } from '../store/common-schemas.ts';
import type { RecordKind } from '../store/kind.ts';

/** The kind of record for one sort of post. `result` is what such a post returns. */
export function deliveryKind<T, Stored>(
  name: string,
  result: Pick<RecordKind<T, Stored>, 'schema' | 'read' | 'write'>,
): RecordKind<Delivery<T>, Delivery<Stored>> {
  return {
    name,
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

/** How far the posting of one message has got. */
export type Delivery<T> =
  | { readonly status: 'claimed'; readonly by: string; readonly noticedAtMs: number | null }
  | { readonly status: 'failed'; readonly retryAtMs: number; readonly mayRepeat: boolean }
  | { readonly status: 'posted'; readonly result: T };

export interface Destination {
  readonly channel: string;
  /** An earlier attempt may have got through. */
  readonly mayRepeat: boolean;
}
