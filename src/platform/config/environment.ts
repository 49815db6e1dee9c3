import { isDeepStrictEqual } from 'node:util';
import { parse } from 'dotenv';
import { badSetting } from '../../core/node/problem.ts';
import { readSettingFile } from '../system/setting-file.ts';
import type { Env } from './read-settings.ts';

export interface SettingFlags {
  readonly envFile?: string;
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly knownLeaks?: string;
}

/** Flags win over the environment, and that over the file. */
export function environmentFor({ envFile, kubeconfig, knownLeaks }: SettingFlags): Env {
  return {
    ...(envFile !== undefined && readEnvFile(envFile)),
    ...process.env,
    ...(kubeconfig !== undefined && { KUBECONFIG: kubeconfig }),
    ...(knownLeaks !== undefined && { KNOWN_LEAKS_FILE: knownLeaks }),
  };
}

function readEnvFile(path: string): Env {
  const lines = readSettingFile(path, path, 'Copy `.env.example` to start one.').split(/\r\n?|\n/);
  const values = parse(lines.join('\n'));
  // The library skips what it cannot read, which may be the line that turns a safeguard on. Such a
  // line sets nothing by itself, and is no part of a longer value, so the file is the same without it.
  const skipped = lines.findIndex(
    (line, at) =>
      /^\s*[^\s#]/.test(line) &&
      Object.keys(parse(line)).length === 0 &&
      isDeepStrictEqual(parse(lines.toSpliced(at, 1).join('\n')), values),
  );
  if (skipped === -1) return values;
  // The line is not quoted, since it may hold a secret.
  throw badSetting(
    `Line ${skipped + 1} of ${path} is not NAME=value.`,
    'Write it with `=` and close any quote, or start it with `#` to make it a comment.',
  );
}
