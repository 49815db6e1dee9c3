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

/** The CPU is that of all this process's threads. */
export async function costOf(work: () => Promise<unknown>): Promise<Cost> {
  const [startMs, start] = [performance.now(), process.cpuUsage()];
  await work();
  const { user, system } = process.cpuUsage(start);
  return { wallMs: performance.now() - startMs, cpuMs: (user + system) / 1000 };
}

export function quantile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1] ?? NaN;
}

export function median(values: readonly number[]): number {
  return quantile(values, 0.5);
}
