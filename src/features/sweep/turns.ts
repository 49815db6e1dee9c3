import { SECOND_MS } from '../../core/node/units.ts';

const AT_ONCE = 3;
/** Work that takes longer goes on, but no longer counts. A cluster that hangs costs the next this much. */
const LONGEST_TURN_MS = 5 * SECOND_MS;

/** Staggers the sweeps of many clusters, which all fall due together and share one process. */
export class Turns {
  readonly #waiting: (() => void)[] = [];
  #taken = 0;

  async take<T>(work: () => Promise<T>): Promise<T> {
    if (this.#taken < AT_ONCE) this.#taken++;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
    let isOver = false;
    const passOn = (): void => {
      if (isOver) return;
      isOver = true;
      const next = this.#waiting.shift();
      if (next) next();
      else this.#taken--;
    };
    const timer = setTimeout(passOn, LONGEST_TURN_MS);
    try {
      return await work();
    } finally {
      clearTimeout(timer);
      passOn();
    }
  }
}
