/** A process that can die. Its calls then never return, whether or not they took effect. */
export interface Life {
  alive: boolean;
}

interface Call {
  readonly life: Life;
  readonly sinceMs: number;
  readonly run: (mishap: Mishap) => void;
}

type Mishap = 'none' | 'request-lost' | 'answer-lost';

/** The bot's calls have timeouts, so none is in flight for longer than this. */
const LONGEST_CALL_MS = 10_000;

/** Owns time, chance, and the order in which calls to the store and the cluster happen. */
export class Scheduler {
  /** How many calls may be answered between two moves. */
  stepsPerTurn = [0, 1, 5, 16];
  nowMs = Date.UTC(2026, 0, 5);
  /** How far the bot's clock is from the real time. */
  jumpMs = 0;
  mishapRate = 0.03;
  /** How many requests and answers have been lost. */
  mishaps = 0;
  #seed: number;
  #calls: Call[] = [];

  constructor(seed: number) {
    this.#seed = Math.imul(seed, 0x9e3779b1);
  }

  random() {
    this.#seed = (this.#seed + 0x9e3779b9) | 0;
    let mixed = Math.imul(this.#seed ^ (this.#seed >>> 16), 0x21f0aaad);
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return ((mixed ^ (mixed >>> 15)) >>> 0) / 2 ** 32;
  }

  pick<T>(items: readonly T[]) {
    return items[Math.floor(this.random() * items.length)]!;
  }

  get isIdle() {
    return this.#calls.length === 0;
  }

  /** Takes effect at one later moment and answers at another. */
  call<T>(life: Life, effect: () => T) {
    return new Promise<T>((resolve, reject) => {
      const enqueue = (run: Call['run']) => this.#calls.push({ life, sinceMs: this.nowMs, run });
      enqueue((mishap) => {
        let answer = () => reject(new Error(mishap));
        try {
          const value = mishap === 'request-lost' ? undefined : effect();
          if (mishap === 'none') answer = () => resolve(value as T);
        } catch (error) {
          answer = () => reject(error);
        }
        enqueue(() => life.alive && answer());
      });
    });
  }

  async step(call = this.pick(this.#calls)) {
    if (!call) return;
    this.#calls.splice(this.#calls.indexOf(call), 1);
    const unlucky = this.random() < this.mishapRate;
    this.mishaps += Number(unlucky);
    call.run(unlucky ? this.pick(['request-lost', 'answer-lost'] as const) : 'none');
    await new Promise(setImmediate);
  }

  async advance(ms: number) {
    const isOverdue = ({ sinceMs }: Call) => this.nowMs + ms - sinceMs > LONGEST_CALL_MS;
    for (const call of this.#calls.filter(isOverdue)) await this.step(call);
    this.nowMs += ms;
  }

  async settle() {
    await new Promise(setImmediate);
    for (let steps = 0; !this.isIdle; steps++) {
      if (steps > 100_000) throw new Error('the calls never end');
      await this.step();
    }
  }
}
