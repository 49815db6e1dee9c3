import { createHash } from 'node:crypto';
import { causeOf, type Leak, UNCLASSIFIED } from './diagnosis.ts';

/** The name that quiets this cause alone. All unknown leaks share one id, so theirs adds a hash. */
export function snoozeNameOf(leak: Leak): string {
  return nameOfCause(causeOf(leak));
}

/** How a cause is typed in a command. */
export function nameOfCause(cause: string): string {
  if (cause.split(':')[0] !== UNCLASSIFIED) return cause;
  return `${UNCLASSIFIED}-${createHash('sha256').update(cause).digest('hex').slice(0, 8)}`;
}
