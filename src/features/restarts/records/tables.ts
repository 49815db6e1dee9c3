import type { TablesOf } from '../../../platform/store/record-table.ts';
import { profilesKind } from '../../nodes/index.ts';
import { BACKLOG, LEDGER } from './ledger.ts';
import { DRAFT, LATEST_DRAFT } from './request.ts';
import { BUTTON_POSTS, POST_CONTENT, RESTART_PROFILE_KEYS } from './restart-extras.ts';

export const RESTART_RECORDS = {
  ledgers: LEDGER,
  /** By the rollout's id. */
  backlogs: BACKLOG,
  drafts: DRAFT,
  /** The id of each node's newest draft. */
  latestDrafts: LATEST_DRAFT,
  restartProfiles: profilesKind('restart-profiles'),
  /** Which of a cluster's `restartProfiles` exist, oldest first. */
  restartProfileKeys: RESTART_PROFILE_KEYS,
  buttonPosts: BUTTON_POSTS,
  /** What each of the `buttonPosts` shows, in the chat's own format. */
  postContents: POST_CONTENT,
};

export type RestartTables = TablesOf<typeof RESTART_RECORDS>;
