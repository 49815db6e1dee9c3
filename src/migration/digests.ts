import * as z from 'zod';
import { DIGEST_RECORDS } from '../features/digests/records/tables.ts';
import { MESSAGE_RECORDS, newMessage } from '../platform/slack/message.ts';
import type { OldRecords } from './old-records.ts';

/** `besides` listed the node's problems, and then `KEY VERDICT SEVERITY` for each other component. */
const Unwell = z
  .object({
    verdict: z.string(),
    severity: z.string(),
    isSilent: z.boolean().default(false),
    besides: z.string().optional(),
  })
  .transform(({ verdict, severity, isSilent, besides }) => {
    const parts = besides?.split(',').map((part) => part.split(' ')) ?? [];
    const components = [
      ['kubelet', verdict, severity],
      ...parts.filter(({ length }) => length > 1),
    ];
    return {
      components: components.map((words) => ({
        key: words.slice(0, -2).join(' '),
        verdict: words.at(-2),
        severity: words.at(-1),
      })),
      problems: parts.filter(({ length }) => length === 1).flat(),
      isSilent,
    };
  });

/** Format 1 counted "impossible to tell" with "too early to tell". */
const Version = z.looseObject({}).transform((counts) => ({ ...counts, cannotTell: 0 }));
const Told = z.looseObject({
  unwell: z.record(z.string(), Unwell),
  upgrades: z.array(z.looseObject({ versions: z.array(Version) })),
});
const Run = z.object({ dueAtMs: z.number(), told: Told, before: Told.nullable() });
const Subscriptions = z.array(z.looseObject({ id: z.string(), dueAtMs: z.number() }));
const Post = z.object({ status: z.enum(['claimed', 'failed', 'posted']) });

export async function migrateDigests(old: OldRecords): Promise<void> {
  const subscriptions = Subscriptions.safeParse(await old.get('digests', 'all')).data ?? [];
  // A run counted as sent once its subscription had moved on to another time.
  await old.convert(DIGEST_RECORDS.digestRuns, (value, id) => {
    const { dueAtMs, told, before } = Run.parse(value);
    const isPending = subscriptions.some((each) => each.id === id && each.dueAtMs === dueAtMs);
    return isPending ? { sent: before, pending: told } : { sent: told, pending: null };
  });
  // One that was claimed has most likely arrived, and must not come again.
  await old.drop('digest-post', async (post, key) => {
    if (Post.parse(post).status === 'failed') return;
    const message = newMessage({ kind: 'digest', subject: key, clusters: [] }, 0);
    await old.add(MESSAGE_RECORDS.messages, `digest/${key}`, { ...message, state: 'final' });
  });
}
