import { memoize } from 'es-toolkit/function';
import * as z from 'zod';
import { ProblemError } from '../../core/node/problem.ts';
import { parseJson } from '../../core/node/text.ts';

/** Of all records. A change to a released schema needs a new one, and a step in `src/migration/`. */
export const FORMAT = 2;

/** What a schema describes, as the code that writes it may hold it. */
export type Written<T> = T extends object ? { readonly [K in keyof T]: Written<T[K]> } : T;

/**
 * One kind of stored record. Its schema is the stored form, which changes only with `FORMAT`.
 * `read` and `write` translate to and from the in-memory type, which is free to change.
 */
export interface RecordKind<T, Stored = unknown> {
  /** Its keys are `name:id`. */
  readonly name: string;
  /** Only for a kind that the migration leaves as it is. */
  readonly format?: number;
  /** It only checks: the value goes on as it is. */
  readonly schema: z.ZodType<Stored>;
  /** A record expires this long after it was last written. */
  readonly ttlMs?: number;
  read(stored: Stored): T;
  write(value: T): Written<Stored>;
  /** What takes a damaged record's place. Without this, nothing does. */
  replacement?(damaged: unknown, id: string): Written<Stored> | null;
}

/** A kind that is held in memory as it is stored. */
export function recordKind<T>(
  name: string,
  schema: z.ZodType<T>,
  options: Pick<RecordKind<T, T>, 'format' | 'ttlMs' | 'replacement'> = {},
): RecordKind<T> {
  return { name, schema, read: (stored) => stored as T, write: (value) => value, ...options };
}

/** Where a list is damaged, the items that are whole are kept. */
export function listKind<T>(
  name: string,
  item: z.ZodType<T>,
  ttlMs?: number,
): RecordKind<readonly T[]> {
  return {
    ...recordKind<readonly T[]>(name, z.array(item), { ttlMs }),
    replacement: wholeItems(item),
  };
}

export function wholeItems<T>(item: z.ZodType<T>): (damaged: unknown) => T[] | null {
  return (damaged) =>
    Array.isArray(damaged)
      ? damaged.filter((each): each is T => item.safeParse(each).success)
      : null;
}

export function encodeRecord<T>(kind: RecordKind<T>, value: T): string {
  return stamp(kind, kind.write(value));
}

export function stamp(
  { format = FORMAT }: Pick<RecordKind<unknown>, 'format'>,
  stored: unknown,
): string {
  return JSON.stringify({ format, value: stored });
}

export type Decoded<T> =
  | { readonly isDamaged: false; readonly value: T }
  /** `remains` is what could be parsed of it. */
  | { readonly isDamaged: true; readonly reason: string; readonly remains: unknown };

/** A sweep checks tens of megabytes of records. Compiling is left until a kind is first read. */
const compiled = memoize((schema: z.ZodType) => z.compile(schema));

const Envelope = z.object({ format: z.int().positive(), value: z.unknown() });

/** Throws `store-format` for a record of another release, which is not damaged and must stay. */
export function decodeRecord<T>(kind: RecordKind<T>, text: string): Decoded<T> {
  const envelope = Envelope.safeParse(parseJson(text)).data;
  if (!envelope) return { isDamaged: true, reason: 'it is not a whole record', remains: null };
  const { format, value } = envelope;
  if (format !== (kind.format ?? FORMAT)) throw otherFormat(kind.name, format);
  if (z.validate(compiled(kind.schema), value))
    return { isDamaged: false, value: kind.read(value) };
  const [issue] = kind.schema.safeParse(value).error?.issues ?? [];
  const reason = `${issue?.path.join('.') || 'its value'}: ${issue?.message}`;
  return { isDamaged: true, reason, remains: value };
}

function otherFormat(name: string, format: number): ProblemError {
  return new ProblemError({
    code: 'store-format',
    cause: `The store holds a \`${name}\` record of format ${format}, and this release reads ${FORMAT}.`,
    next: 'Run the release that wrote it, or a later one. The data was left as it is.',
  });
}

/** Whether a record still waits for the migration. */
export function hasOlderFormat(kind: RecordKind<unknown>, text: string | null): boolean {
  return (
    (Envelope.safeParse(parseJson(text ?? '')).data?.format ?? Infinity) < (kind.format ?? FORMAT)
  );
}
