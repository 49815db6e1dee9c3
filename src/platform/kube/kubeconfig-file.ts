import { readFileSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import type { User } from '@kubernetes/client-node';
import { parse } from 'yaml';
import * as z from 'zod';
import { badSetting, messageOf } from '../../core/node/problem.ts';
import { decodeText } from '../../core/node/text.ts';
import { KubeConfig } from './client-library.ts';

/** With the fields that kubectl reads and the client library drops. `Credentials` acts on them. */
export interface KubectlUser extends User {
  readonly tokenFile?: string;
  readonly impersonateGroups?: readonly string[];
}

const Extras = z.object({
  users: z
    .array(
      z.object({
        name: z.string().nullish(),
        user: z
          .object({ tokenFile: z.string().nullish(), 'as-groups': z.array(z.string()).nullish() })
          .nullish(),
      }),
    )
    .nullish(),
});

/** One file, with its paths made absolute. Like kubectl, it minds no empty file or unfinished entry. */
export function readKubeconfigFile(file: string): KubeConfig {
  const part = new KubeConfig();
  try {
    const json: unknown =
      parse(decodeText(readFileSync(file)), { logLevel: 'error', merge: true }) ?? {};
    const extras = Extras.safeParse(json).data;
    if (!extras) throw new Error('it is not laid out as a kubeconfig');
    part.loadFromString(JSON.stringify(json), { onInvalidEntry: 'filter' });
    const folder = dirname(file);
    part.makePathsAbsolute(folder);
    part.users = part.users.map((user): KubectlUser => {
      const extra = extras.users?.find(({ name }) => name === user.name)?.user;
      return {
        ...user,
        exec: user.exec && { ...user.exec, command: commandIn(folder, user.exec.command) },
        tokenFile: extra?.tokenFile ? resolve(folder, extra.tokenFile) : undefined,
        impersonateGroups: extra?.['as-groups'] ?? undefined,
      };
    });
  } catch (error) {
    // The lines after the first quote the file, keys and all.
    const reason = messageOf(error).split('\n')[0]?.replace(/:$/, '');
    throw badSetting(`The kubeconfig ${file} cannot be read: ${reason}.`, 'Check KUBECONFIG.');
  }
  return part;
}

/** A bare name is looked for on the PATH. */
function commandIn(folder: string, command = ''): string {
  return basename(command) === command ? command : resolve(folder, command);
}
