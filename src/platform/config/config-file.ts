import { readFileSync } from 'node:fs';
import { LineCounter, YAMLParseError, parse } from 'yaml';
import * as z from 'zod';
import { parseTimeZone } from '../../core/time/calendar.ts';
import { badSetting, messageOf } from '../../core/node/problem.ts';
import { decodeText } from '../../core/node/text.ts';
import { CLUSTER_SETTINGS } from './settings.ts';
import { type Parser, anyText, channelId, flag, listOf } from './values.ts';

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

/** A key with nothing under it reads as null. */
function section<T>(schema: z.ZodType<T>, empty: unknown): z.ZodType<T> {
  return z.preprocess((value) => value || empty, schema);
}

/** A key with no value could mean "inherit" or "unset", and either guess can loosen a safeguard. */
const Value = z.union([z.string(), z.array(z.string()).transform((items) => items.join(';'))], {
  error: ({ input }) =>
    input === null
      ? "has no value: remove the line, or write '' to unset it"
      : 'expected text or a list',
});

const Names = section(Value, '').transform(listOf(anyText));

const Cluster = z.strictObject(
  Object.fromEntries(
    ['context', ...Object.keys(CLUSTER_SETTINGS)].map((name) => [name, Value.optional()]),
  ),
);

const Digest = z.strictObject({
  channel: parsed(channelId),
  schedule: z.string().min(1),
  timezone: parsed(parseTimeZone).optional(),
  cluster: z.string().optional(),
  selector: z.string().optional(),
  changesOnly: parsed(flag).default(false),
});

const Channels = z.record(parsed(channelId), Names, {
  error: (issue) => (issue.code === 'invalid_key' ? issue.issues[0]?.message : undefined),
});

const File = z.strictObject({
  clusters: section(z.record(z.string(), section(Cluster, {})), {}),
  channels: section(Channels, {}),
  digests: section(z.array(Digest), []),
});

export type ConfigFile = z.infer<typeof File>;

export function readConfigFile(path: string | null): ConfigFile {
  const next = 'Mend the file that CONFIG_FILE names; docs/settings.md shows its format.';
  let document: unknown;
  try {
    document = path === null ? null : parseYaml(readText(path));
  } catch (error) {
    throw badSetting(`CONFIG_FILE ${path} could not be read: ${messageOf(error)}.`, next);
  }
  const result = File.safeParse(document || {});
  if (result.success) return result.data;
  throw badSetting(`CONFIG_FILE ${path} is not valid:\n${z.prettifyError(result.error)}`, next);
}

function readText(path: string): string {
  const text = decodeText(readFileSync(path));
  // A failed export leaves an empty file. To go on would drop every limit that the file sets.
  if (text.trim() === '') throw new Error('it is empty');
  return text;
}

function parseYaml(text: string): unknown {
  const lineCounter = new LineCounter();
  try {
    // The failsafe schema keeps scalars as typed, so a cluster named `no` or `1.10` survives.
    // Plain errors do not quote the offending line, which could hold a password.
    return parse(text, {
      schema: 'failsafe',
      customTags: ['null'],
      merge: true,
      prettyErrors: false,
      lineCounter,
    });
  } catch (error) {
    if (!(error instanceof YAMLParseError)) throw error;
    throw new Error(`line ${lineCounter.linePos(error.pos[0]).line}: ${error.message}`);
  }
}
