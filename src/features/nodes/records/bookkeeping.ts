import { z } from 'zod';
import { DAY_MS } from '../../../core/node/units.ts';
import { listKind } from '../../../platform/store/kind.ts';
import { PROFILES_KEPT_MS } from './profiles.ts';

export const DEPARTED_KEPT_MS = 7 * DAY_MS;

export interface KeptProfile {
  readonly cluster: string;
  readonly node: string;
  readonly cause: string;
  readonly bytes: number;
}

export const DEPARTED = listKind<string>('departed', z.string(), DEPARTED_KEPT_MS);

const StoredKept = z.object({
  cluster: z.string(),
  node: z.string(),
  cause: z.string(),
  bytes: z.number(),
});

export const LEAK_PROFILE_INDEX = listKind<KeptProfile>(
  'leak-profile-index',
  StoredKept,
  PROFILES_KEPT_MS,
);
