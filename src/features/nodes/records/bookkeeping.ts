import { z } from 'zod';
import { DAY_MS } from '../../../core/node/units.ts';
import { UNCHANGED } from '../../../platform/store/common-schemas.ts';
import { type RecordKind, wholeItems } from '../../../platform/store/kind.ts';
import { PROFILES_KEPT_MS } from './profiles.ts';

export const DEPARTED_KEPT_MS = 7 * DAY_MS;

export interface KeptProfile {
  readonly cluster: string;
  readonly node: string;
  readonly cause: string;
  readonly bytes: number;
}

export const DEPARTED: RecordKind<readonly string[], string[]> = {
  name: 'departed',
  schema: z.array(z.string()),
  ttlMs: DEPARTED_KEPT_MS,
  ...UNCHANGED,
};

const StoredKept = z.object({
  cluster: z.string(),
  node: z.string(),
  cause: z.string(),
  bytes: z.number(),
});

export const LEAK_PROFILE_INDEX: RecordKind<readonly KeptProfile[], z.infer<typeof StoredKept>[]> =
  {
    name: 'leak-profile-index',
    schema: z.array(StoredKept),
    ttlMs: PROFILES_KEPT_MS,
    ...UNCHANGED,
    replacement: wholeItems(StoredKept),
  };
