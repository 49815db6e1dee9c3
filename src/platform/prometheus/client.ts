import http from 'node:http';
import https from 'node:https';
import { unescape } from 'node:querystring';
import { ProblemError, badSetting } from '../../core/node/problem.ts';
import type { ClusterConfig } from '../config/types.ts';
import { parseJson } from '../../core/node/text.ts';
import { MINUTE_MS, SECOND_MS } from '../../core/node/units.ts';
import { readCaFile, readSettingFile } from '../system/setting-file.ts';
import { type HttpAnswer, send } from '../system/http.ts';
import { partial, refused, timedOut, unreachable } from './problems.ts';

export interface Series {
  readonly labels: Readonly<Record<string, string>>;
  /** The time of the evaluation in seconds, which is not that of the sample, and the value. */
  readonly points: readonly Point[];
}

type Point = readonly [seconds: number, value: string];

interface Answer {
  readonly error?: string;
  readonly warnings?: readonly string[];
  readonly data?: {
    readonly result?: readonly { metric: Series['labels']; value?: Point; values?: Point[] }[];
  };
}

export interface Range {
  readonly startMs: number;
  readonly endMs: number;
  readonly stepMs: number;
}

const DEFAULT_LOOKBACK_MS = 5 * MINUTE_MS;

/** The query API of Prometheus, Thanos and Mimir. Every failure is a `ProblemError`. */
export class PrometheusClient {
  readonly #config: ClusterConfig;
  readonly #url: URL;
  readonly #basicAuth: string | null;
  readonly #agent: http.Agent;

  constructor(config: ClusterConfig) {
    if (config.PROMETHEUS_URL === null) throw new Error('PROMETHEUS_URL is not set');
    this.#config = config;
    this.#url = new URL(config.PROMETHEUS_URL);
    this.#basicAuth = basicAuthOf(config, this.#url);
    this.#url.username = this.#url.password = '';
    this.#agent =
      this.#url.protocol === 'http:'
        ? new http.Agent({ keepAlive: true })
        : new https.Agent({
            keepAlive: true,
            ca: readCaFile('PROMETHEUS_CA_FILE', config.PROMETHEUS_CA_FILE),
          });
  }

  instant(query: string, atMs: number, signal?: AbortSignal): Promise<Series[]> {
    return this.#ask('query', { query, time: seconds(atMs) }, signal);
  }

  range(query: string, { startMs, endMs, stepMs }: Range): Promise<Series[]> {
    const range = { start: seconds(startMs), end: seconds(endMs), step: seconds(stepMs) };
    return this.#ask('query_range', { query, ...range });
  }

  async #ask(
    endpoint: string,
    parameters: Record<string, string>,
    signal?: AbortSignal,
  ): Promise<Series[]> {
    const form = new URLSearchParams(parameters);
    const staleAfterMs = this.#config.PROMETHEUS_STALE_AFTER;
    if (staleAfterMs > DEFAULT_LOOKBACK_MS) form.set('lookback_delta', seconds(staleAfterMs));
    const { status, body } = await this.#post(endpoint, form, signal);
    const text = body.toString();
    const answer = parseJson(text) as Answer | null;
    const result = answer?.data?.result;
    if (status !== 200 || !Array.isArray(result)) {
      throw new ProblemError(
        refused(this.#url.host, status, answer?.error ?? text.slice(0, 10_000)),
      );
    }
    // Thanos answers 200 without the series of a store that is down, as Prometheus does without
    // those of a remote read. Only a warning shows it. PromQL's own remarks lose no data.
    const loss = answer?.warnings?.find((warning) => !warning.startsWith('PromQL '));
    if (loss) throw new ProblemError(partial(this.#url.host, loss));
    return result.map(({ metric, value, values = [] }) => ({
      labels: metric,
      points: value ? [value] : values,
    }));
  }

  async #post(endpoint: string, form: URLSearchParams, signal?: AbortSignal): Promise<HttpAnswer> {
    const url = new URL(this.#url);
    url.pathname = `${url.pathname.replace(/(\/api\/v1)?\/*$/, '')}/api/v1/${endpoint}`;
    const headers = this.#headers();
    const timeoutMs = this.#config.KUBELET_TIMEOUT;
    const deadline = AbortSignal.timeout(timeoutMs);
    const stop = signal ? AbortSignal.any([deadline, signal]) : deadline;
    try {
      const options = { method: 'POST', headers, agent: this.#agent, signal: stop };
      return await send(url, options, form.toString());
    } catch (error) {
      throw new ProblemError(
        deadline.aborted ? timedOut(url.host, timeoutMs) : unreachable(url.host, error),
      );
    }
  }

  #headers(): http.OutgoingHttpHeaders {
    const { PROMETHEUS_TOKEN, PROMETHEUS_TOKEN_FILE: file, PROMETHEUS_TENANT } = this.#config;
    const token = file === null ? PROMETHEUS_TOKEN : readToken(file);
    const authorization = token === null ? this.#basicAuth : `Bearer ${token}`;
    return {
      'content-type': 'application/x-www-form-urlencoded',
      'accept-encoding': 'gzip',
      'user-agent': 'kubelet-check',
      ...(authorization !== null && { authorization }),
      ...(PROMETHEUS_TENANT !== null && { 'x-scope-orgid': PROMETHEUS_TENANT }),
    };
  }
}

function seconds(ms: number): string {
  return (ms / SECOND_MS).toFixed(3);
}

function basicAuthOf(config: ClusterConfig, url: URL): string | null {
  const username = config.PROMETHEUS_USERNAME ?? unescape(url.username);
  const password = config.PROMETHEUS_PASSWORD ?? unescape(url.password);
  const basic = username || password;
  if ([basic, config.PROMETHEUS_TOKEN, config.PROMETHEUS_TOKEN_FILE].filter(Boolean).length > 1) {
    throw badSetting(
      'More than one way to log in to Prometheus is set.',
      'Keep one of PROMETHEUS_TOKEN, PROMETHEUS_TOKEN_FILE, and a user with a password.',
    );
  }
  return basic ? `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}` : null;
}

function readToken(file: string): string {
  const next = 'Set it to a file that holds a bearer token.';
  return readSettingFile('PROMETHEUS_TOKEN_FILE', file, next).trim();
}
