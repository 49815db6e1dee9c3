import { someOf } from '../../core/node/units.ts';

/** What Alertmanager has against restarts: the blocking alerts that fire, or why it cannot be asked. */
export type Blockers = { readonly firing: readonly string[] } | { readonly unasked: string };

export function describeBlockers(blockers: Blockers): string {
  if ('unasked' in blockers) return `Alertmanager cannot be asked (${blockers.unasked})`;
  const names = someOf(blockers.firing.map((name) => `\`${name}\``));
  return `${names} ${blockers.firing.length === 1 ? 'is' : 'are'} firing`;
}
