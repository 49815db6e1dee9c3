import { type Problem, problemOf } from '../../core/node/problem.ts';

/** `warn` is for what works with a drawback, or could not be checked. Only `fail` fails the run. */
export type CheckResult =
  | { readonly status: 'ok'; readonly text: string }
  | { readonly status: 'warn' | 'fail'; readonly text: string; readonly fix: string };

export const ok = (text: string): CheckResult => ({ status: 'ok', text });
export const warn = (text: string, fix: string): CheckResult => ({ status: 'warn', text, fix });
export const fail = (text: string, fix: string): CheckResult => ({ status: 'fail', text, fix });

export function failureOf({ cause, next }: Problem): CheckResult {
  return fail(cause, next);
}

/** Makes a result of whatever a check throws, so that the checks after it still run. */
export async function checked(
  check: () => Promise<CheckResult | CheckResult[]> | CheckResult | CheckResult[],
): Promise<CheckResult[]> {
  try {
    return [await check()].flat();
  } catch (error) {
    return [failureOf(problemOf(error))];
  }
}

/** One heading of `doctor`'s report. */
export interface CheckSection {
  readonly title: string;
  /** Never rejects. */
  readonly results: Promise<readonly CheckResult[]>;
}

/** Starts the check. People paste its results into tickets, and servers repeat what they were sent. */
export function startSection(
  title: string,
  secrets: readonly string[],
  check: () => Promise<CheckResult[]>,
): CheckSection {
  const scrub = (result: CheckResult): CheckResult => ({
    ...result,
    text: secrets.reduce((rest, secret) => rest.replaceAll(secret, '[secret]'), result.text),
  });
  return { title, results: checked(check).then((results) => results.map(scrub)) };
}
