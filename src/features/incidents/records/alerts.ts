import { z } from 'zod';
import { type Delivery, deliveryKind } from '../../../platform/slack/delivery.ts';
import { StoredSeverity, TextOrNull, UNCHANGED } from '../../../platform/store/common-schemas.ts';
import { type RecordKind, wholeItems, type Written } from '../../../platform/store/kind.ts';
import { readLeak, TitledLeak, writeLeak } from '../../nodes/index.ts';
import type { PostedEpisode } from '../rules/alert-rules.ts';
import type { PressureLog } from '../rules/pressure-rules.ts';
import type { Snooze } from '../rules/snoozes.ts';

const StoredEpisode = z.object({
  cause: z.string(),
  leak: TitledLeak,
  state: z.enum(['open', 'mitigated', 'cleared']),
  serial: z.number(),
  saidAtMs: z.number(),
  openedAtMs: z.number().optional(),
  severity: StoredSeverity,
  nodes: z.number(),
  versions: z.array(TextOrNull),
  thread: z.string(),
});
type StoredEpisode = z.infer<typeof StoredEpisode>;

function readEpisode(episode: StoredEpisode): PostedEpisode {
  return { ...episode, leak: readLeak(episode.leak) };
}

function writeEpisode(episode: PostedEpisode): Written<StoredEpisode> {
  return { ...episode, leak: writeLeak(episode.leak) };
}

export function episodesKind(): RecordKind<readonly PostedEpisode[], StoredEpisode[]> {
  return {
    name: 'episodes',
    schema: z.array(StoredEpisode),
    read: (episodes) => episodes.map(readEpisode),
    write: (episodes) => episodes.map((episode) => writeEpisode(episode)),
    replacement: wholeItems(StoredEpisode),
  };
}

export function alertPostKind(): RecordKind<Delivery<PostedEpisode>> {
  return deliveryKind('alert-post', {
    schema: StoredEpisode,
    read: readEpisode,
    write: (episode) => writeEpisode(episode),
  });
}

const StoredSnooze = z.object({
  kind: z.enum(['cluster', 'cause', 'node']),
  name: z.string(),
  fromMs: z.number().optional(),
  untilMs: z.number(),
  userId: z.string(),
  reason: z.string().optional(),
});

export const SNOOZES: RecordKind<readonly Snooze[], z.infer<typeof StoredSnooze>[]> = {
  name: 'snoozes',
  schema: z.array(StoredSnooze),
  ...UNCHANGED,
  replacement: wholeItems(StoredSnooze),
};

const StoredPressureLog = z.object({
  serial: z.number(),
  thread: z.string(),
  saidAtMs: z.number(),
  nodes: z.array(z.object({ node: z.string(), seenAtMs: z.number() })),
});

export const PRESSURE_LOG: RecordKind<PressureLog, z.infer<typeof StoredPressureLog>> = {
  name: 'pressure',
  schema: StoredPressureLog,
  ...UNCHANGED,
};

export const PRESSURE_POST = deliveryKind<PressureLog, z.infer<typeof StoredPressureLog>>(
  'pressure-post',
  {
    schema: StoredPressureLog,
    ...UNCHANGED,
  },
);
