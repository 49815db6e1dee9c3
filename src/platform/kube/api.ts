import { setTimeout as delay } from 'node:timers/promises';
import type { KubeConfig } from '@kubernetes/client-node';
import { parseJson } from '../../core/node/text.ts';
import { SECOND_MS } from '../../core/node/units.ts';
import { AnswerTooLarge, consume, type HttpAnswer, send } from '../system/http.ts';
import { missedKind } from './answer-kind.ts';
import {
  answerTooLarge,
  ApiError,
  loginFailed,
  refused,
  timedOut,
  unreachable,
} from './api-failures.ts';
import { Credentials, type Login } from './credentials.ts';

export interface ApiRequest {
  readonly method?: 'GET' | 'POST' | 'PUT' | 'DELETE';
  /** Make it with `apiPath`. */
  readonly path: string;
  readonly query?: Readonly<Record<string, string | undefined>>;
  readonly body?: unknown;
  /** For an answer that should be smaller than a page of a list. */
  readonly maxBytes?: number;
  /** Fails at a 429, where it would wait and ask again. */
  readonly isTriedOnce?: boolean;
  /** Logs in with this alone, in place of the kubeconfig's user. */
  readonly token?: string;
}

const MAX_TRIES = 4;
const PAGE_SIZE = 250;
/** Ten times the nodes that Kubernetes supports. It ends a list whose pages never do. */
const MAX_PAGES = 200;

/** A template tag that keeps each name within one path segment. */
export function apiPath(parts: TemplateStringsArray, ...names: readonly string[]): string {
  return String.raw(parts, ...names.map(encodeURIComponent));
}

/** One cluster's API server. Every call ends within the timeout, or throws an `ApiError`. */
export class Api {
  readonly server: string;
  readonly #credentials: Credentials;
  readonly #anonymous: Credentials;
  readonly #timeoutMs: number;

  constructor(kubeConfig: KubeConfig, timeoutMs: number) {
    this.server = kubeConfig.getCurrentCluster()?.server.replace(/\/+$/, '') ?? '';
    this.#credentials = new Credentials(kubeConfig);
    this.#anonymous = new Credentials(kubeConfig, { isAnonymous: true });
    this.#timeoutMs = timeoutMs;
  }

  async bytes(request: ApiRequest): Promise<Buffer> {
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), this.#timeoutMs);
    try {
      const answer = await this.#sendPolitely(request, deadline.signal);
      if (answer.status < 200 || answer.status > 299) throw refused(answer);
      return answer.body;
    } catch (error) {
      if (error instanceof ApiError) throw error;
      if (error instanceof AnswerTooLarge) throw answerTooLarge(request.path, error);
      if (deadline.signal.aborted) throw timedOut(this.server, this.#timeoutMs);
      throw unreachable(this.server, error);
    } finally {
      clearTimeout(timer);
    }
  }

  async json<T>(request: ApiRequest): Promise<T> {
    const json = parseJson(consume(await this.bytes(request), String));
    if (json === null) throw this.#notAnswered('a Kubernetes API');
    const missed = (request.method ?? 'GET') === 'GET' && missedKind(request.path, json);
    if (missed) throw this.#notAnswered(`a ${missed}`);
    return json as T;
  }

  /** Null if there is no such object. */
  async find<T>(request: ApiRequest): Promise<T | null> {
    try {
      return await this.json<T>(request);
    } catch (error) {
      // A 404 from a proxy in front of the API server does not mean that a node is gone.
      const isAbsent =
        error instanceof ApiError && error.status === 404 && error.detail.endsWith('" not found');
      if (isAbsent) return null;
      throw error;
    }
  }

  /** False if the object exists already. */
  async create(request: ApiRequest): Promise<boolean> {
    try {
      await this.bytes({ method: 'POST', ...request });
      return true;
    } catch (error) {
      if (error instanceof ApiError && error.status === 409) return false;
      throw error;
    }
  }

  /** Reads page by page and keeps only what `shrink` makes of each item. */
  list<Item, T>(request: ApiRequest, shrink: (item: Item) => T): Promise<T[]> {
    return this.#listOnce(request, shrink).catch((error: unknown) => {
      // The token for the next page has expired, as it does when etcd compacts.
      if (error instanceof ApiError && error.status === 410) return this.#listOnce(request, shrink);
      throw error;
    });
  }

  async #listOnce<Item, T>({ path, query }: ApiRequest, shrink: (item: Item) => T): Promise<T[]> {
    const all: T[] = [];
    let next: string | undefined;
    let pages = 0;
    do {
      if (++pages > MAX_PAGES)
        throw this.#notAnswered(`a list that ends within ${MAX_PAGES} pages`);
      const page = await this.json<{ items?: Item[]; metadata?: { continue?: string } }>({
        path,
        query: { ...query, limit: String(PAGE_SIZE), continue: next },
      });
      for (const item of page.items ?? []) all.push(shrink(item));
      next = page.metadata?.continue;
    } while (next);
    return all;
  }

  close(): void {
    this.#credentials.close();
    this.#anonymous.close();
  }

  #notAnswered(expected: string): ApiError {
    return unreachable(this.server, new Error(`what answered is not ${expected}`));
  }

  async #sendPolitely(request: ApiRequest, signal: AbortSignal): Promise<HttpAnswer> {
    for (let tries = 1; ; tries++) {
      const answer = await this.#send(request, signal);
      const waitMs = (Number(answer.headers['retry-after']) || 1) * SECOND_MS;
      if (answer.status === 401 && tries === 1) this.#credentials.forget();
      else if (answer.status !== 429 || tries === MAX_TRIES || request.isTriedOnce) return answer;
      else if (waitMs * tries >= this.#timeoutMs) return answer;
      else await delay(waitMs, undefined, { signal });
    }
  }

  async #send(request: ApiRequest, signal: AbortSignal): Promise<HttpAnswer> {
    const { method, path, query, body, maxBytes, token } = request;
    const access = await this.#login(
      token === undefined ? this.#credentials : this.#anonymous,
      signal,
    );
    const url = new URL(this.server + path);
    for (const [name, value] of Object.entries(query ?? {})) {
      if (value) url.searchParams.set(name, value);
    }
    const text = body === undefined ? undefined : JSON.stringify(body);
    const headers = {
      ...access.headers,
      ...(token !== undefined && { Authorization: `Bearer ${token}` }),
      'user-agent': 'kubelet-check',
      'accept-encoding': 'gzip',
      ...(text && {
        'content-type': 'application/json',
        'content-length': Buffer.byteLength(text),
      }),
    };
    return send(url, { ...access, method, headers, signal, maxBytes }, text);
  }

  /** The library sets no timeout on an exec plugin. */
  #login(credentials: Credentials, signal: AbortSignal): Promise<Login> {
    return new Promise((resolve, reject) => {
      const fail = (error: unknown): void => reject(loginFailed(error));
      signal.addEventListener('abort', () => fail('the auth plugin did not finish'));
      credentials.get().then(resolve, fail);
    });
  }
}
