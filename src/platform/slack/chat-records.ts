import { z } from 'zod';
import { DAY_MS } from '../../core/node/units.ts';
import { recordKind } from '../store/kind.ts';
import type { TablesOf } from '../store/record-table.ts';
import type { ThreadSubject } from './thread-subject.ts';

/** Slack repeats an event for six minutes, or for a day where delayed events are turned on. */
export const HEARD = recordKind<number>('heard', z.number(), { ttlMs: DAY_MS });

const StoredSubject = z.object({
  cluster: z.string(),
  nodes: z.array(z.string()),
  cause: z.object({ id: z.string(), snoozeName: z.string() }).nullable(),
  mentioned: z.array(z.string()),
});

export const THREAD = recordKind<ThreadSubject>('thread', StoredSubject, { ttlMs: 30 * DAY_MS });

export const CHAT_RECORDS = {
  /** The messages, clicks and calls to approvers that some replica has taken up, and when. */
  heard: HEARD,
  threads: THREAD,
};

export type ChatTables = TablesOf<typeof CHAT_RECORDS>;
