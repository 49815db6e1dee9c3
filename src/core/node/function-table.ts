/** What `go tool pprof -top` prints: a profile's totals by function, without its stacks. */
export interface FunctionTable {
  readonly unit: TableUnit;
  /** Of the whole profile, whichever rows are shown. */
  readonly total: number;
  readonly rows: readonly FunctionRow[];
  /** Whether it has every row that pprof does not drop as negligible. */
  readonly isWhole: boolean;
}

export type TableUnit = 'bytes' | 'objects' | 'goroutines';

export interface FunctionRow {
  readonly name: string;
  /** In the function itself. */
  readonly flat: number;
  /** In it and in all that it calls. */
  readonly cum: number;
}
