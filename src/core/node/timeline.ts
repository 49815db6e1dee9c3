import * as z from 'zod';
import { CASE_EVENTS } from './case.ts';
import { someOf } from './units.ts';

/** The course of a leak, and what was said about it. `GET /api/v1/diagnoses` shows these names. */
const TIMELINE_EVENTS = [
  ...CASE_EVENTS,
  'alerted',
  'snoozed',
  'unsnoozed',
  'fired',
  'resolved',
] as const;

/** An alert or a snooze, worded when it happened. One entry serves every node that it covers. */
export const ClusterEntrySchema = z.object({
  atMs: z.number(),
  event: z.enum(TIMELINE_EVENTS),
  by: z.string().nullable(),
  text: z.string(),
  about: z.object({ kind: z.enum(['cluster', 'cause', 'node']), name: z.string() }),
});
export type ClusterEntry = Readonly<z.infer<typeof ClusterEntrySchema>>;
export type TimelineEntry = Omit<ClusterEntry, 'about'>;

/** A line of `history`: an entry of the timeline, or one of the audit trail. */
export interface HistoryEntry {
  /** ISO 8601 */
  readonly at: string;
  readonly cluster: string;
  readonly node: string | null;
  readonly event: string;
  /** A Slack user id; null for the bot itself. */
  readonly by: string | null;
  readonly text: string;
}

/** The bot's entry for something on these nodes. With several, it stands in every node's history. */
export function onNodes(
  entry: Omit<TimelineEntry, 'by'>,
  cluster: string,
  nodes: readonly string[],
): ClusterEntry {
  const [only, another] = nodes;
  return {
    ...entry,
    by: null,
    text: `${entry.text}, on ${someOf(nodes)}.`,
    about: only && !another ? { kind: 'node', name: only } : { kind: 'cluster', name: cluster },
  };
}

export function isTimelineEvent(event: string): boolean {
  return TIMELINE_EVENTS.some((each) => each === event);
}

export function byTime(a: HistoryEntry, b: HistoryEntry): number {
  return Date.parse(a.at) - Date.parse(b.at);
}
