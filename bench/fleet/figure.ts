export interface Figure {
  readonly what: string;
  readonly measured: string;
  readonly target: string;
  readonly holds: boolean;
}

export function ratioFigure(
  what: string,
  [value, yardstick]: readonly [number, number],
  limit: number,
  format = (ms: number) => `${Math.round(ms)} ms`,
): Figure {
  return {
    what,
    measured: `${(value / yardstick).toFixed(2)}× (${format(value)} and ${format(yardstick)})`,
    target: `${limit}× or less`,
    holds: value <= limit * yardstick,
  };
}

export interface Cost {
  readonly wallMs: number;
  readonly cpuMs: number;
}

export function quantile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1] ?? NaN;
}

export function median(values: readonly number[]): number {
  return quantile(values, 0.5);
}
