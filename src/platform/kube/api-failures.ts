import { type Problem, ProblemError, messageOf } from '../../core/node/problem.ts';
import { parseJson } from '../../core/node/text.ts';
import { formatDuration, truncate } from '../../core/node/units.ts';
import type { HttpAnswer } from '../system/http.ts';

export class ApiError extends ProblemError {
  /** Null when no answer came, so that the request may or may not have been carried out. */
  readonly status: number | null;
  /** The server's own words. */
  readonly detail: string;

  constructor(problem: Problem, status: number | null = null, detail = '') {
    super(problem);
    this.status = status;
    this.detail = detail;
  }
}

/** Whether RBAC, admission control or a missing namespace has refused it, as they will again. */
export function isDenial(error: unknown): error is ApiError {
  return error instanceof ApiError && [400, 403, 404, 422].includes(error.status ?? 0);
}

export const tidy = (text: string): string =>
  truncate(
    text
      .replaceAll(/[\s`]+/g, ' ')
      .trim()
      .replace(/\.$/, ''),
    400,
  );

const CHECK_THE_NETWORK = 'Check the network and the kubeconfig with `kubelet-check doctor`.';

export function unreachable(server: string, error: unknown): ApiError {
  const reason = tidy(messageOf(error)) || (error as NodeJS.ErrnoException).code;
  return new ApiError({
    code: 'api-unreachable',
    cause: `The API server at ${hostOf(server)} cannot be reached: ${reason}.`,
    next: CHECK_THE_NETWORK,
  });
}

export function answerTooLarge(path: string, error: Error): ApiError {
  return new ApiError({
    code: 'answer-too-large',
    cause: `The answer from \`${path}\` was dropped: ${error.message}.`,
    brief: 'The answer was too large to read.',
    next: 'See what makes it so large with `kubectl get --raw`. If many are dropped, lower SWEEP_CONCURRENCY.',
  });
}

export function timedOut(server: string, timeoutMs: number): ApiError {
  return new ApiError({
    code: 'api-timeout',
    cause: `The API server at ${hostOf(server)} did not answer within ${formatDuration(timeoutMs)}.`,
    next: CHECK_THE_NETWORK,
  });
}

export function loginFailed(error: unknown): ApiError {
  // A plugin whose output does not parse may have printed a token, which the error would quote.
  const reason =
    error instanceof SyntaxError ? 'the auth plugin printed no JSON' : messageOf(error);
  return new ApiError({
    code: 'login-failed',
    cause: `The kubeconfig's credentials could not be loaded: ${tidy(reason)}.`,
    next: 'Check that `kubectl get nodes` works with the same kubeconfig.',
  });
}

const REFUSALS: Readonly<Record<number, readonly [code: string, cause: string, next: string]>> = {
  400: ['bad-request', 'rejected the request', 'Correct it and try again.'],
  401: ['unauthorized', 'did not accept the credentials', 'Log in again, or renew the token.'],
  403: [
    'forbidden',
    'forbade it',
    'Grant that right; `kubelet-check doctor` lists what is lacking.',
  ],
  429: ['api-busy', 'is turning requests away', 'Try again shortly, or lower SWEEP_CONCURRENCY.'],
};

export function refused({ status, body }: HttpAnswer): ApiError {
  const detail = tidy(statusMessage(body.toString('utf8', 0, 10_000)));
  const [code, cause, next] = REFUSALS[status] ?? [
    'api-error',
    `answered ${status}`,
    "Try again, and check the API server's health if it lasts.",
  ];
  return new ApiError({ code, cause: `The API server ${cause}: ${detail}.`, next }, status, detail);
}

/** The API server answers with a JSON `Status`, and a kubelet behind it with plain text. */
function statusMessage(text: string): string {
  const { message } = (parseJson(text) ?? {}) as { message?: unknown };
  return typeof message === 'string' ? message : text;
}

function hostOf(server: string): string {
  return URL.canParse(server) ? new URL(server).host : server;
}
