import { z } from 'zod';
import { MINUTE_MS } from '../../../core/node/units.ts';
import {
  DEPARTED_KEPT_MS,
  type KeptProfile,
  PROFILES_KEPT_MS,
} from '../../../platform/store/table.ts';
import { FIRST_VERSION, UNCHANGED } from '../../../platform/store/common-schemas.ts';
import { type RecordKind, wholeItems } from '../../../platform/store/kind.ts';

export const DEPARTED: RecordKind<readonly string[], string[]> = {
  name: 'departed',
  ...FIRST_VERSION,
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
    ...FIRST_VERSION,
    schema: z.array(StoredKept),
    ttlMs: PROFILES_KEPT_MS,
    ...UNCHANGED,
    replacement: wholeItems(StoredKept),
  };

export const WRITE_PROBE: RecordKind<number, number> = {
  name: 'write-probe',
  ...FIRST_VERSION,
  schema: z.number(),
  ttlMs: MINUTE_MS,
  ...UNCHANGED,
};
