import { type Problem, problemOf } from '../problem.ts';

/** `warn` is for what works with a drawback, or could not be checked. Only `fail` fails the run. */
export type Finding =
  | { readonly status: 'ok'; readonly text: string }
  | { readonly status: 'warn' | 'fail'; readonly text: string; readonly fix: string };

export const ok = (text: string): Finding => ({ status: 'ok', text });
export const warn = (text: string, fix: string): Finding => ({ status: 'warn', text, fix });
export const fail = (text: string, fix: string): Finding => ({ status: 'fail', text, fix });

export function failureOf({ cause, next }: Problem): Finding {
  return fail(cause, next);
}

/** Makes a finding of whatever a check throws, so that the checks after it still run. */
export async function checked(
  check: () => Promise<Finding | Finding[]> | Finding | Finding[],
): Promise<Finding[]> {
  try {
    return [await check()].flat();
  } catch (error) {
    return [failureOf(problemOf(error))];
  }
}
