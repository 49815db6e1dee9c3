import { readFileSync } from 'node:fs';
import { parseEnv } from 'node:util';
import { badSetting, messageOf } from '../../core/node/problem.ts';
import { decodeText } from '../../core/node/text.ts';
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

/** A quoted value may run over several lines, if nothing but a comment follows its closing quote. */
const QUOTED = /(?:"[^"]*"|'[^']*'|`[^`]*`)[ \t]*(?:#.*)?/.source;
const ON_ONE_LINE = /(?:"[^"\n]*"|'[^'\n]*'|`[^`\n]*`|[^"'`\s]).*/.source;
const ASSIGNMENT = `(?:export +)?[\\w.-]+[ \\t]*=[ \\t]*(?:${QUOTED}|${ON_ONE_LINE})?`;
const ENTRY = new RegExp(`(?:#.*|${ASSIGNMENT})?\\n`, 'gy');

function readEnvFile(path: string): Env {
  // Node 20's parser silently drops the variable that follows a line of spaces.
  const text = `${readText(path)}\n`.replaceAll(/\r\n?/g, '\n').replaceAll(/^[ \t]+/gm, '');
  // It also passes over a line that it cannot read, which may be one that turns a safeguard on.
  const understood = (text.match(ENTRY) ?? []).join('');
  if (understood.length < text.length) {
    // The line is not quoted, since it may hold a secret.
    throw badSetting(
      `Line ${understood.split('\n').length} of ${path} is not NAME=value.`,
      'Write it with `=` and close any quote, or start it with `#` to make it a comment.',
    );
  }
  return parseEnv(text) as Env;
}

function readText(path: string): string {
  try {
    return decodeText(readFileSync(path));
  } catch (error) {
    throw badSetting(
      `${path} could not be read: ${messageOf(error)}.`,
      'Copy `.env.example` to start one.',
    );
  }
}
