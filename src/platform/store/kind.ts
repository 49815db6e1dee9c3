import { z } from 'zod';
import { ProblemError, messageOf } from '../../core/node/problem.ts';
import { parseJson } from '../../core/node/text.ts';

/** What a schema describes, as the code that writes it may hold it. */
export type Written<T> = T extends object ? { readonly [K in keyof T]: Written<T[K]> } : T;

/**
 * One kind of stored record. Its schema is the stored form, which changes only with its version.
 * `read` and `write` translate to and from the in-memory type, which is free to change.
 */
export interface RecordKind<T, Stored = unknown> {
  /** Its keys are `name:id`. */
  readonly name: string;
  /** A new optional field needs no new version, since older releases pass over it. */
  readonly version: number;
  /** By the version that each starts from. A record goes through all of them from its own on. */
  readonly migrations: Readonly<Record<number, (older: unknown) => unknown>>;
  /** It only checks. The value goes on as it is, with any fields that a later release added. */
  readonly schema: z.ZodType<Stored>;
  /** A record expires this long after it was last written. */
  readonly ttlMs?: number;
  read(stored: Stored): T;
  write(value: T): Written<Stored>;
  /** What takes a damaged record's place. Without this, nothing does. */
  replacement?(damaged: unknown, id: string): Written<Stored> | null;
}

export function encodeRecord<T>(kind: RecordKind<T>, value: T): string {
  return stamp(kind, kind.write(value));
}

export function stamp({ version }: Pick<RecordKind<unknown>, 'version'>, stored: unknown): string {
  return JSON.stringify({ format: version, value: stored });
}

export type Decoded<T> =
  | { readonly isDamaged: false; readonly value: T }
  /** `remains` is what could be parsed of it. */
  | { readonly isDamaged: true; readonly reason: string; readonly remains: unknown };

const Envelope = z.object({ format: z.int().positive(), value: z.unknown() });

/** Throws `store-format` for a record of a later release, which is not damaged and must stay. */
export function decodeRecord<T>(kind: RecordKind<T>, text: string): Decoded<T> {
  const envelope = Envelope.safeParse(parseJson(text)).data;
  if (!envelope) return { isDamaged: true, reason: 'it is not a whole record', remains: null };
  if (envelope.format > kind.version) throw laterFormat(kind, envelope.format);
  let { value } = envelope;
  try {
    for (let version = envelope.format; version < kind.version; version++) {
      value = kind.migrations[version]?.(value);
    }
  } catch (error) {
    return { isDamaged: true, reason: `it cannot be migrated: ${messageOf(error)}`, remains: null };
  }
  const [issue] = kind.schema.safeParse(value).error?.issues ?? [];
  if (!issue) return { isDamaged: false, value: kind.read(value) };
  const reason = `${issue.path.join('.') || 'its value'}: ${issue.message}`;
  return { isDamaged: true, reason, remains: value };
}

/** For a record that is a list: a `replacement` that keeps the items that are whole. */
export function wholeItems<Item>(item: z.ZodType<Item>): (damaged: unknown) => Item[] | null {
  return (damaged) =>
    Array.isArray(damaged)
      ? damaged.filter((each): each is Item => item.safeParse(each).success)
      : null;
}

function laterFormat({ name, version }: RecordKind<unknown>, format: number): ProblemError {
  return new ProblemError({
    code: 'store-format',
    cause: `The store holds a \`${name}\` record of format ${format}, and this release reads ${version}.`,
    next: 'Run the release that wrote it, or a later one. The data was left as it is.',
  });
}
