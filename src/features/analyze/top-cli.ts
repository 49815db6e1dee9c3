import type { Profile } from '../../core/node/profile.ts';
import { decodeProfile } from '../../core/profile/decode.ts';
import { sampleTypeOf, top as topOf } from '../../core/profile/top.ts';
import { toJson } from '../../platform/cli/terminal-text.ts';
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
  const result = topOf(profile, { ...flags, base });
  const type = sampleTypeOf(profile, flags.sampleIndex);
  process.stdout.write(flags.json ? toJson(result) : topText(result, type));
  return 0;
}

async function readProfile(path: string): Promise<Profile> {
  const bytes = await readUserFile(path);
  return within(path, () => decodeProfile(bytes));
}
