import * as z from 'zod';
import { parseJson } from '../../core/node/text.ts';

/** What the next sweep or heartbeat writes again. A kind that is not listed is kept safe. */
const REWRITTEN = [
  'node:',
  'roster:',
  'peers:',
  'siblings:',
  'sweep:',
  'departed:',
  // Not written again, but not worth a wait for the disk at each of a sweep's 5,000 nodes.
  'milestones:',
  'pod-incidents:',
  'leak-profiles:',
  'leak-profile-index:',
  'lease:',
  'write-probe:',
];

/** Whether a write must be on the disk before it is confirmed. */
export function mustSurvivePowerCut(key: string): boolean {
  return !REWRITTEN.some((prefix) => key.startsWith(prefix));
}

/** The ledger holds pauses and the ends of approvals, so it gets the last of the room. */
export function isLedger(key: string): boolean {
  return key.startsWith('restarts:');
}

/** Records that may be deleted to make room for others. */
export interface Expendable {
  readonly prefix: string;
  /** Those with the lowest number go first. */
  readonly worthOf: (text: string) => number;
}

/** In the order in which they give way. Nothing else is ever deleted for room. */
export const EXPENDABLE: readonly Expendable[] = [
  { prefix: 'leak-profiles:', worthOf: () => 0 },
  { prefix: 'node:', worthOf: worthOfHistory },
  { prefix: 'milestones:', worthOf: () => 0 },
];

const HistoryGist = z.object({
  value: z.object({
    leftAtMs: z.number().nullable(),
    episodes: z.array(z.unknown()),
    last: z.object({ report: z.object({ status: z.string() }) }).nullable(),
  }),
});

/** A node that has left, then one that is well, and last one that is not or has evidence kept. */
function worthOfHistory(text: string): number {
  const history = HistoryGist.safeParse(parseJson(text)).data?.value;
  if (history?.episodes.length) return 2;
  if (!history || history.leftAtMs !== null) return 0;
  return (history.last?.report.status ?? 'ok') === 'ok' ? 1 : 2;
}
