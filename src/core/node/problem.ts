/**
 * Something that went wrong, as a person should hear it. Both sentences are plain text in which
 * backticks mark a command or a name; each front end escapes them for its own medium.
 */
export interface Problem {
  /** Stable, for programs and tests. */
  readonly code: string;
  readonly cause: string;
  readonly next: string;
  /** The cause without a server's own words, for a list that has no room for them. */
  readonly brief?: string;
}

export class ProblemError extends Error {
  readonly problem: Problem;

  constructor(problem: Problem, options?: ErrorOptions) {
    super(`${problem.cause} ${problem.next}`, options);
    this.name = 'ProblemError';
    this.problem = problem;
  }
}

export function badSetting(cause: string, next: string): ProblemError {
  return new ProblemError({ code: 'bad-setting', cause, next });
}

export function badCommand(cause: string, next: string): ProblemError {
  return new ProblemError({ code: 'bad-command', cause, next });
}

export function unknownNode(name: string): Problem {
  return {
    code: 'unknown-node',
    cause: `There is no node named \`${name}\`.`,
    next: 'List the names with `kubectl get nodes`.',
  };
}

export function messageOf(error: unknown): string {
  // A host with several addresses fails with one error for each, and no message of its own.
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}

export function problemOf(error: unknown): Problem {
  if (error instanceof ProblemError) return error.problem;
  return {
    code: 'unexpected',
    cause: `Something unexpected went wrong: ${messageOf(error)}.`,
    next: 'Try again, and report it if it happens again.',
  };
}

export function hasCode(error: unknown, code: string): boolean {
  return error instanceof ProblemError && error.problem.code === code;
}

export type Attempt<T> =
  | { readonly ok: true; readonly value: T }
  | { readonly ok: false; readonly problem: Problem };

/** For work whose failure is part of the answer rather than the end of it. */
export async function attempt<T>(work: Promise<T>): Promise<Attempt<T>> {
  try {
    return { ok: true, value: await work };
  } catch (error) {
    return { ok: false, problem: problemOf(error) };
  }
}
