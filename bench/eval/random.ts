export interface Random {
  between(low: number, high: number): number;
  /** Each doubling is as likely as the next. */
  logBetween(low: number, high: number): number;
  pick<T>(items: readonly T[]): T;
  /** From `low` to `high`, both included. */
  integer(low: number, high: number): number;
  chance(probability: number): boolean;
  /** Near enough to a standard normal. */
  normal(): number;
}

/** SplitMix32, whose streams are unrelated even for neighbouring seeds. */
export function seededRandom(seed: number): Random {
  let state = scramble(seed);
  const next = (): number => {
    state = (state + 0x9e3779b9) | 0;
    return scramble(state) / 2 ** 32;
  };
  return {
    between: (low, high) => low + next() * (high - low),
    logBetween: (low, high) => low * (high / low) ** next(),
    pick: <T>(items: readonly T[]) => items[Math.floor(next() * items.length)] as T,
    integer: (low, high) => low + Math.floor(next() * (high - low + 1)),
    chance: (probability) => next() < probability,
    normal: () => (next() + next() + next() - 1.5) * 2,
  };
}

function scramble(value: number): number {
  const once = Math.imul(value ^ (value >>> 16), 0x21f0aaad);
  const twice = Math.imul(once ^ (once >>> 15), 0x735a2d97);
  return (twice ^ (twice >>> 15)) >>> 0;
}
