import { z } from 'zod';
import type { ButtonPost } from '../../../platform/store/table.ts';
import { FIRST_VERSION, UNCHANGED } from '../../../platform/store/common-schemas.ts';
import type { RecordKind } from '../../../platform/store/kind.ts';
import { DRAFTS_KEPT_MS } from './request.ts';

const StoredIds = z.array(z.string());

export const RESTART_PROFILE_KEYS: RecordKind<readonly string[], z.infer<typeof StoredIds>> = {
  name: 'restart-profile-keys',
  ...FIRST_VERSION,
  schema: StoredIds,
  ...UNCHANGED,
};

const StoredButtonPosts = z.array(
  z.object({ channel: z.string(), ts: z.string(), values: z.array(z.string()) }),
);

export const BUTTON_POSTS: RecordKind<readonly ButtonPost[], z.infer<typeof StoredButtonPosts>> = {
  name: 'button-posts',
  ...FIRST_VERSION,
  schema: StoredButtonPosts,
  ...UNCHANGED,
};

export const POST_CONTENT: RecordKind<string, string> = {
  name: 'post-content',
  ...FIRST_VERSION,
  schema: z.string(),
  ttlMs: DRAFTS_KEPT_MS,
  ...UNCHANGED,
};
