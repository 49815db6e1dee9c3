/**
 * Work that recurs. A job carries no data: it looks in the store for what is due, so a lost or a
 * repeated run does no harm.
 */
export interface Job {
  readonly name: string;
  readonly everyMs: number;
  /** While this is true, a replica leaves the job to the others, if there can be any. */
  readonly isBusy?: () => boolean;
  /** The signal fires when the bot shuts down, or when another replica has taken the job over. */
  run(signal: AbortSignal): Promise<void>;
}

/** The job that passes on what a check has found, between two sweeps of this cluster. */
export function newsJobName(cluster: { readonly name: string }): string {
  return `verdict-news/${cluster.name}`;
}

/** Runs each job at start and then every `everyMs`, never overlapping itself, on any one replica. */
export interface Jobs {
  start(jobs: readonly Job[]): Promise<void>;
  /** Asks for a run now, or right after the current one. Never fails: the next tick makes up. */
  nudge(name: string): void;
  /** Aborts the runs in progress and waits for them. */
  stop(): Promise<void>;
}
