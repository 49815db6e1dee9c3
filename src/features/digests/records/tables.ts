import type { TablesOf } from '../../../platform/store/record-table.ts';
import { DIGEST_POST, digestRunKind, SUBSCRIPTIONS } from './digests.ts';

export const DIGEST_RECORDS = {
  subscriptions: SUBSCRIPTIONS,
  digestRuns: digestRunKind(),
  /** The result is when it was posted. */
  digestPosts: DIGEST_POST,
};

export type DigestTables = TablesOf<typeof DIGEST_RECORDS>;
