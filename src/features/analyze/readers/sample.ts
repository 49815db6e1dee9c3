// What the readers of `ps`, metrics, tables and query results all yield.

export const RSS = 'process_resident_memory_bytes';
export const PODS = 'kubelet_running_pods';

/** One figure from a file. */
export interface Sample {
  readonly labels: Labels;
  /** A metric's name. Readers of other forms use `RSS` and `PODS`. */
  readonly measure: string;
  readonly value: number;
  /** The time that the source itself gives it, as a table's row does. */
  readonly atMs?: number | undefined;
  /** The time that the lines above it show, in a paste from a terminal. */
  readonly seenAtMs?: number | undefined;
}

/** All that a file says of whose a sample is. */
export interface Labels {
  /** Such as `{job="kubelet"}`. They stay text, since parsed they take many times the memory. */
  readonly prometheus?: string;
  /** What a table calls the series, in its author's own words. */
  readonly legend?: string;
  readonly node?: string | undefined;
  readonly program?: string | undefined;
  /** The name as `top` cut it short, if `program` is a guess from that. */
  readonly cutName?: string | undefined;
  /** Tells apart processes that are named alike: a PID, or a table's column. */
  readonly id?: string | number | undefined;
}

/** The pairs of `{a="b", c="d"}`. */
export function pairsIn(text = ''): Map<string, string> {
  const pairs = text.matchAll(/\b(\w{1,100})=["“]((?:[^"”\\]|\\.){0,500})["”]/g);
  return new Map([...pairs].map(([, name = '', value = '']) => [name, value]));
}

export function pairsText(pairs: readonly (readonly [string, string])[]): string {
  const plain = pairs.filter(([name]) => /^\w+$/.test(name));
  return `{${plain.map(([name, value]) => `${name}=${JSON.stringify(value)}`).join(',')}}`;
}
