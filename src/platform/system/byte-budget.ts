/** Something that is being read into memory. */
export interface Holder {
  /** Must stop reading, and let go of what was read. */
  evict(): void;
}

/**
 * Bounds the bytes that are being read at one time. When they pass the limit, the largest holder
 * is evicted. Nobody waits for room, so a slow and huge answer cannot make small ones time out.
 */
export class ByteBudget {
  readonly #limit: number;
  readonly #bytesByHolder = new Map<Holder, number>();
  #total = 0;

  constructor(limit: number) {
    this.#limit = limit;
  }

  add(holder: Holder, bytes: number): void {
    this.#bytesByHolder.set(holder, (this.#bytesByHolder.get(holder) ?? 0) + bytes);
    this.#total += bytes;
    while (this.#total > this.#limit) {
      const [largest] = [...this.#bytesByHolder].reduce((a, b) => (b[1] > a[1] ? b : a));
      this.release(largest);
      largest.evict();
    }
  }

  release(holder: Holder): void {
    this.#total -= this.#bytesByHolder.get(holder) ?? 0;
    this.#bytesByHolder.delete(holder);
  }
}
