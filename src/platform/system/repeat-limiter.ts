import { MINUTE_MS } from '../../core/node/units.ts';

const WINDOW_MS = MINUTE_MS;
const MAX_PER_WINDOW = 10;
/** Lines that all differ, as a library's may, are counted as one kind beyond this many. */
const MAX_KINDS = 100;
const OTHER_KINDS = 'other lines';

/** Lets a few lines of each kind through in a minute, and then says how many it held back. */
export class RepeatLimiter {
  readonly #countByKind = new Map<string, number>();
  readonly #onHeldBack: (kind: string, count: number) => void;

  constructor(onHeldBack: (kind: string, count: number) => void) {
    this.#onHeldBack = onHeldBack;
  }

  admits(kind: string): boolean {
    const counts = this.#countByKind;
    if (counts.size === 0) setTimeout(() => this.#endWindow(), WINDOW_MS).unref();
    const counted = counts.has(kind) || counts.size < MAX_KINDS ? kind : OTHER_KINDS;
    const count = (counts.get(counted) ?? 0) + 1;
    counts.set(counted, count);
    return count <= MAX_PER_WINDOW;
  }

  #endWindow(): void {
    for (const [kind, count] of this.#countByKind) {
      if (count > MAX_PER_WINDOW) this.#onHeldBack(kind, count - MAX_PER_WINDOW);
    }
    this.#countByKind.clear();
  }
}
