import { createHash } from 'node:crypto';
import { type Leak, UNCLASSIFIED } from './diagnosis.ts';
import { causeOf } from './node-status.ts';

/** The name that quiets this cause alone. All unknown leaks share one id, so theirs adds a hash. */
export function snoozeNameOf(leak: Leak): string {
  if (leak.id !== UNCLASSIFIED) return leak.id;
  return `${UNCLASSIFIED}-${createHash('sha256').update(causeOf(leak)).digest('hex').slice(0, 8)}`;
}
