import { topText } from './views/top-text.ts';
import type { Files } from './files-port.ts';

export interface TopFlags {
  readonly sampleIndex?: string;
  readonly base?: string;
  readonly json?: boolean;
}

export async function top(files: Files, file: string, flags: TopFlags = {}): Promise<number> {
  const profile = await files.readProfile(file);
  const base = flags.base === undefined ? undefined : await files.readProfile(flags.base);
  process.stdout.write(topText(profile, { ...flags, base }));
  return 0;
}
