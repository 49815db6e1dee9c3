/**
 * Work that recurs. A job carries no data: it looks in the store for what is due, so a lost or a
 * repeated run does no harm.
 */
export interface Job {
  readonly name: string;
  /** Null for a job that runs only when it is asked to. */
  readonly everyMs: number | null;
  /** A replica runs only a few such jobs at once, and leaves the rest to the others. */
  readonly isHeavy?: boolean;
  /** The signal fires when the bot shuts down, or when another replica has taken the job over. */
  run(signal: AbortSignal, handBack: HandBack): Promise<void>;
}

/**
 * For a run that cannot do its work on this replica. True if a replica that has not tried will take
 * it, once this run has returned. False if there is none, so that the failure is final.
 */
export type HandBack = () => Promise<boolean>;

/** The job that passes on what a check has found, between two sweeps of this cluster. */
export function newsJobName(cluster: { readonly name: string }): string {
  return `verdict-news/${cluster.name}`;
}

/** Runs each job at start and then every `everyMs`, never overlapping itself, on any one replica. */
export interface Jobs {
  start(jobs: readonly Job[]): Promise<void>;
  /** Asks for a run now, or right after the current one. Never fails: the next tick makes up. */
  nudge(name: string): void;
  /** Waits for the current run, or else for a new one. Never fails: see the store for what it did. */
  runNow(name: string): Promise<void>;
  /** Aborts the runs in progress and waits for them. */
  stop(): Promise<void>;
}
