import { readFile } from 'node:fs/promises';
import type { Agent, OutgoingHttpHeaders } from 'node:http';
import type { Agent as TlsAgent, RequestOptions } from 'node:https';
import type { Socket } from 'node:net';
import { type ConnectionOptions, checkServerIdentity, createSecureContext } from 'node:tls';
import type { Cluster } from '@kubernetes/client-node';
import { decodeText } from '../../core/node/text.ts';
import { SECOND_MS } from '../../core/node/units.ts';
import { KubeConfig } from './client-library.ts';
import type { KubectlUser } from './kubeconfig-file.ts';

export interface Login {
  readonly agent: Agent;
  readonly headers: OutgoingHttpHeaders;
  readonly auth: RequestOptions['auth'];
}

/** Asking the library is what refreshes a token, but it reads files, so not for every request. */
const REUSE_MS = 20 * SECOND_MS;
/** These stay open until the server closes them, so that a command seldom waits for a handshake. */
const SPARE_CONNECTIONS = 2;
/** A sweep opens dozens, and those of 50 clusters would double the process. */
const IDLE_MS = SECOND_MS;

/**
 * What the client library lacks for a sweep: it would open a TLS connection for each request, and
 * run an exec plugin once for each request in flight. It also has no timeouts and cannot fetch a
 * binary body through the node proxy, so it does only the kubeconfig and the login.
 */
export class Credentials {
  #kubeConfig: KubeConfig;
  #current: { readonly access: Promise<Login>; readonly untilMs: number } | null = null;
  #pool: { readonly agent: Agent; readonly identity: string } | null = null;
  #renewedAtMs = -Infinity;

  /** `isAnonymous` keeps the server's address and CA, and drops the user's certificate and token. */
  constructor(kubeConfig: KubeConfig, { isAnonymous = false } = {}) {
    this.#kubeConfig = withoutCachedTokens(kubeConfig);
    if (isAnonymous) this.#kubeConfig.users = this.#kubeConfig.users.map(({ name }) => ({ name }));
  }

  get(): Promise<Login> {
    if (!this.#current || this.#current.untilMs < performance.now()) {
      this.#current = { access: this.#load(), untilMs: performance.now() + REUSE_MS };
      this.#current.access.catch(() => (this.#current = null));
    }
    return this.#current.access;
  }

  /** After a 401. A plugin's token can be revoked before it expires, so the plugin is asked again. */
  forget(): void {
    this.#current = null;
    // Not for each of a sweep's thousands of refusals.
    if (performance.now() - this.#renewedAtMs < REUSE_MS) return;
    this.#renewedAtMs = performance.now();
    this.#kubeConfig = withoutCachedTokens(this.#kubeConfig);
  }

  close(): void {
    this.#pool?.agent.destroy();
  }

  async #load(): Promise<Login> {
    const options: RequestOptions & { headers: OutgoingHttpHeaders } = { headers: {} };
    await this.#kubeConfig.applyToHTTPSOptions(options);
    const { headers, auth } = options;
    const user: KubectlUser | null = this.#kubeConfig.getCurrentUser();
    if (user?.tokenFile) {
      headers.Authorization = `Bearer ${decodeText(await readFile(user.tokenFile)).trim()}`;
    }
    if (user?.impersonateGroups) headers['Impersonate-Group'] = [...user.impersonateGroups];
    const identity = JSON.stringify([options.ca, options.cert].map(String));
    if (this.#pool?.identity !== identity) {
      const agent = pooling(options.agent as TlsAgent, this.#kubeConfig.getCurrentCluster());
      this.#pool = { agent, identity };
    }
    return { agent: this.#pool.agent, headers, auth };
  }
}

/** A copy for the current context, whose plugin is told what kubectl would tell it. */
function withoutCachedTokens(original: KubeConfig): KubeConfig {
  const { clusters, contexts, currentContext } = original;
  const user = original.getCurrentUser();
  const exec = user?.exec && {
    ...user.exec,
    env: [
      ...(user.exec.env ?? []),
      { name: 'KUBERNETES_EXEC_INFO', value: execInfo(user.exec, original.getCurrentCluster()) },
    ],
  };
  const copy = new KubeConfig();
  copy.loadFromOptions({
    clusters,
    contexts,
    currentContext,
    users: user ? [{ ...user, exec }] : [],
  });
  return copy;
}

function execInfo(
  { apiVersion, provideClusterInfo }: { apiVersion?: string; provideClusterInfo?: boolean },
  cluster: Cluster | null,
): string {
  const about = cluster && {
    server: cluster.server,
    'tls-server-name': cluster.tlsServerName,
    'certificate-authority-data': cluster.caData,
    'proxy-url': cluster.proxyUrl,
  };
  const spec = { interactive: false, cluster: provideClusterInfo ? about : undefined };
  return JSON.stringify({ apiVersion, kind: 'ExecCredential', spec });
}

/** Has the library's agent, which knows the TLS settings and `proxy-url`, reuse its connections. */
function pooling(agent: TlsAgent, cluster: Cluster | null): Agent {
  const { ca, cert, key, ...others } = agent.options;
  // Go trusts any certificate that it is given as a CA, and OpenSSL only a root.
  const trust = { ca, cert, key, allowPartialTrustChain: true };
  // Given the certificates themselves, Node would parse them for each connection and copy them for each request.
  const options = { ...others, ...nameCheckOf(cluster), secureContext: createSecureContext(trust) };
  // Not the agent's `timeout`, which the proxy agents also take as their time to connect.
  agent.on('free', (socket: Socket) => {
    if (Object.values(agent.freeSockets).flat().length > SPARE_CONNECTIONS)
      socket.setTimeout(IDLE_MS);
  });
  return Object.assign(agent, { keepAlive: true, options });
}

/** The SOCKS agent would check the certificate of a server with an IP address against `localhost`. */
function nameCheckOf(cluster: Cluster | null): ConnectionOptions {
  if (!cluster?.proxyUrl?.startsWith('socks')) return {};
  const host = cluster.tlsServerName ?? new URL(cluster.server).hostname.replaceAll(/[[\]]/g, '');
  return { checkServerIdentity: (_, certificate) => checkServerIdentity(host, certificate) };
}
