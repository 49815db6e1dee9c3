import { createHash } from 'node:crypto';
import { type Leak, UNCLASSIFIED } from './diagnosis.ts';
import { componentKey } from './target.ts';

/** The name that quiets this cause alone. All unknown leaks share one id, so theirs adds a hash. */
export function snoozeNameOf(leak: Leak): string {
  return nameOfCause(causeOf(leak));
}

/** How a cause is typed in a command. */
export function nameOfCause(cause: string): string {
  if (cause.split(':')[0] !== UNCLASSIFIED) return cause;
  return `${UNCLASSIFIED}-${createHash('sha256').update(cause).digest('hex').slice(0, 8)}`;
}

/** Nodes with the same cause share one alert thread and one paragraph of a digest. */
export function causeOf({ id, site, component, symptom }: Leak): string {
  if (id !== UNCLASSIFIED) return id;
  if (component) return `${id}:${componentKey(component)}`;
  if (site !== null) return `${id}:${site}`;
  return symptom.kind === 'held-streams' ? `${id}:${symptom.stream}-streams` : id;
}
