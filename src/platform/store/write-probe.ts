import { MINUTE_MS } from '../../core/node/units.ts';
import type { Clock } from '../system/clock.ts';
import type { Store } from './store.ts';

/** Throws unless the store takes a write. */
export function probeWrites(store: Store, clock: Clock): Promise<void> {
  return store.set('write-probe:last', String(clock.nowMs()), MINUTE_MS);
}
