import { readFileSync } from 'node:fs';
import { parseEnv } from 'node:util';
import { badSetting, messageOf } from '../model/problem.ts';
import { decodeText } from '../model/text.ts';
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
  try {
    // Node 20's parser silently drops the variable that follows a line of spaces .
    const text = decodeText(readFileSync(path)).replaceAll(/\r\n?/g, '\n');
    return parseEnv(text.replaceAll(/^[ \t]+/gm, '')) as Env;
  } catch (error) {
    throw badSetting(
      `${path} could not be read: ${messageOf(error)}.`,
      'Copy `.env.example` to start one.',
    );
  }
}
