import type { Agent, OutgoingHttpHeaders } from 'node:http';
import type { RequestOptions } from 'node:https';
import type { KubeConfig } from '@kubernetes/client-node';
import { SECOND_MS } from '../../model/units.ts';

export interface Login {
  readonly agent: Agent;
  readonly headers: OutgoingHttpHeaders;
  readonly auth: RequestOptions['auth'];
}

/** Asking the library is what refreshes a token, but it reads files, so not for every request. */
const REUSE_MS = 20 * SECOND_MS;

/**
 * What the client library lacks for a sweep: it would open a TLS connection for each request, and
 * run an exec plugin once for each request in flight.
 */
export class Credentials {
  readonly #kubeConfig: KubeConfig;
  #current: { readonly access: Promise<Login>; readonly untilMs: number } | null = null;
  #pool: { readonly agent: Agent; readonly identity: string } | null = null;

  constructor(kubeConfig: KubeConfig) {
    this.#kubeConfig = kubeConfig;
  }

  get(): Promise<Login> {
    if (!this.#current || this.#current.untilMs < performance.now()) {
      this.#current = { access: this.#load(), untilMs: performance.now() + REUSE_MS };
      this.#current.access.catch(() => this.forget());
    }
    return this.#current.access;
  }

  forget(): void {
    this.#current = null;
  }

  close(): void {
    this.#pool?.agent.destroy();
  }

  async #load(): Promise<Login> {
    const options: RequestOptions & { headers: OutgoingHttpHeaders } = { headers: {} };
    await this.#kubeConfig.applyToHTTPSOptions(options);
    const identity = JSON.stringify([options.ca, options.cert].map(String));
    if (this.#pool?.identity !== identity) {
      // The library's agent knows the TLS settings and `proxy-url`.
      this.#pool = { agent: Object.assign(options.agent as Agent, { keepAlive: true }), identity };
    }
    return { agent: this.#pool.agent, headers: options.headers, auth: options.auth };
  }
}
