import { printable, toJson } from '../../platform/cli/terminal-text.ts';
import { CANNOT_TELL, hasDoubts, versionTexts, versionTitle } from './views/version-words.ts';
import { type Terminal, versionsOnce } from '../nodes/terminal.ts';
import { DEFAULT_PROFILES } from './scan-cli.ts';

export interface VersionsFlags {
  readonly json?: boolean;
  readonly profiles?: number;
}

/** Returns the exit status: 2 if a cluster could not be read. */
export async function versions(terminal: Terminal, flags: VersionsFlags): Promise<number> {
  const clusters = await versionsOnce(terminal, flags.profiles ?? DEFAULT_PROFILES);
  const lines = clusters.flatMap(({ cluster, problem, versions: uses }) => [
    ...(problem ? [`${cluster}: ${problem.cause} ${problem.next}`] : []),
    ...uses.flatMap((use) => [
      `${cluster}: ${versionTitle(use)}`,
      ...versionTexts(use).map((text) => `  ${text}`),
    ]),
  ]);
  if (hasDoubts(clusters)) lines.push('', CANNOT_TELL);
  process.stdout.write(flags.json ? toJson(clusters) : `${lines.map(printable).join('\n')}\n`);
  return clusters.some(({ problem }) => problem) ? 2 : 0;
}
