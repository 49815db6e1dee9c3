import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { z } from 'zod';
import { messageOf } from '../problem.ts';
import { badSetting } from './read-settings.ts';
import { CLUSTER_SETTINGS } from './settings.ts';
import { type Parser, channelId, flag, timeZone } from './values.ts';

function parsed<T>(parser: Parser<T>): z.ZodType<T, string> {
  return z.string().transform((text, context) => {
    try {
      return parser(text);
    } catch (error) {
      context.addIssue({ code: 'custom', message: messageOf(error) });
      return z.NEVER;
    }
  });
}

/** A key with nothing under it reads as an empty string. */
function section<T>(schema: z.ZodType<T>, empty: unknown): z.ZodType<T> {
  return z.preprocess((value) => value || empty, schema);
}

const List = z.union([z.array(z.string()), z.string().transform((text) => [text])]);

const Cluster = z.strictObject(
  Object.fromEntries(
    ['context', ...Object.keys(CLUSTER_SETTINGS)].map((name) => [
      name,
      List.transform((items) => items.join(';')).optional(),
    ]),
  ),
);

const Digest = z.strictObject({
  channel: parsed(channelId),
  schedule: z.string().min(1),
  timezone: parsed(timeZone).optional(),
  cluster: z.string().optional(),
  selector: z.string().optional(),
  changesOnly: parsed(flag).default(false),
});

const File = z.strictObject({
  clusters: section(z.record(z.string(), section(Cluster, {})), {}),
  channels: section(z.record(parsed(channelId), List), {}),
  digests: section(z.array(Digest), []),
});

export type ConfigFile = z.infer<typeof File>;

export function readConfigFile(path: string | null): ConfigFile {
  const next = 'Mend the file that CONFIG_FILE names; docs/settings.md shows its format.';
  let document: unknown;
  try {
    // The failsafe schema keeps every scalar as typed, so a cluster named `no` or `1.10` survives.
    // Plain errors do not quote the offending line, which could hold a password.
    const options = { schema: 'failsafe', merge: true, prettyErrors: false } as const;
    document = path === null ? null : parse(readFileSync(path, 'utf8'), options);
  } catch (error) {
    throw badSetting(`CONFIG_FILE ${path} could not be read: ${messageOf(error)}.`, next);
  }
  const result = File.safeParse(document || {});
  if (result.success) return result.data;
  throw badSetting(`CONFIG_FILE ${path} is not valid:\n${z.prettifyError(result.error)}`, next);
}
