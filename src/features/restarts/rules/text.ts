import { createHash } from 'node:crypto';
import { someOf } from '../../../core/node/units.ts';

/** "`a`, `b`, `c` and 4 more" */
export function someInCode(names: readonly string[], shown?: number): string {
  const quoted = names.map((name) => `\`${name}\``);
  return someOf(quoted, shown);
}

/** The first hex digits of its SHA-256. */
export function digestOf(text: string, length: number): string {
  return createHash('sha256').update(text).digest('hex').slice(0, length);
}
