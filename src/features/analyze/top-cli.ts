import type { Profile } from '../../core/node/profile.ts';
import { decodeProfile } from '../../core/profile/decode.ts';
import { readUserFile, within } from '../../platform/files/user-file.ts';
import { topText } from './views/top-text.ts';

export interface TopFlags {
  readonly sampleIndex?: string;
  readonly base?: string;
  readonly json?: boolean;
}

export async function top(file: string, flags: TopFlags = {}): Promise<number> {
  const profile = await readProfile(file);
  const base = flags.base === undefined ? undefined : await readProfile(flags.base);
  process.stdout.write(topText(profile, { ...flags, base }));
  return 0;
}

async function readProfile(path: string): Promise<Profile> {
  const bytes = await readUserFile(path);
  return within(path, () => decodeProfile(bytes));
}
