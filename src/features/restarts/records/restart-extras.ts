import { z } from 'zod';
import { UNCHANGED } from '../../../platform/store/common-schemas.ts';
import type { RecordKind } from '../../../platform/store/kind.ts';
import { DRAFTS_KEPT_MS } from './request.ts';

/** A message whose restart buttons can still be pressed. */
export interface ButtonPost {
  readonly channel: string;
  readonly ts: string;
  /** What the buttons carry. */
  readonly values: readonly string[];
}

const StoredIds = z.array(z.string());

export const RESTART_PROFILE_KEYS: RecordKind<readonly string[], z.infer<typeof StoredIds>> = {
  name: 'restart-profile-keys',
  schema: StoredIds,
  ...UNCHANGED,
};

const StoredButtonPosts = z.array(
  z.object({ channel: z.string(), ts: z.string(), values: z.array(z.string()) }),
);

export const BUTTON_POSTS: RecordKind<readonly ButtonPost[], z.infer<typeof StoredButtonPosts>> = {
  name: 'button-posts',
  schema: StoredButtonPosts,
  ...UNCHANGED,
};

export const POST_CONTENT: RecordKind<string, string> = {
  name: 'post-content',
  schema: z.string(),
  ttlMs: DRAFTS_KEPT_MS,
  ...UNCHANGED,
};
