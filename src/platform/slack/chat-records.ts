import { z } from 'zod';
import type { ThreadSubject } from './thread-subject.ts';
import { DAY_MS } from '../../core/node/units.ts';
import { FIRST_VERSION, UNCHANGED } from '../store/common-schemas.ts';
import type { RecordKind } from '../store/kind.ts';

/** Slack repeats an event for six minutes, or for a day where delayed events are turned on. */
export const HEARD: RecordKind<number, number> = {
  name: 'heard',
  ...FIRST_VERSION,
  schema: z.number(),
  ttlMs: DAY_MS,
  ...UNCHANGED,
};

const StoredSubject = z.object({
  cluster: z.string(),
  nodes: z.array(z.string()),
  cause: z.object({ id: z.string(), snoozeName: z.string() }).nullable(),
  mentioned: z.array(z.string()),
});

export const THREAD: RecordKind<ThreadSubject, z.infer<typeof StoredSubject>> = {
  name: 'thread',
  ...FIRST_VERSION,
  schema: StoredSubject,
  ttlMs: 30 * DAY_MS,
  ...UNCHANGED,
};
