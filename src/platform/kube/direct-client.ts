import { Agent } from 'node:https';
import { checkServerIdentity, createSecureContext, type PeerCertificate } from 'node:tls';
import type { NodeAddress } from '../../core/node/node.ts';
import { messageOf, type Problem, ProblemError, problemOf } from '../../core/node/problem.ts';
import { SECOND_MS } from '../../core/node/units.ts';
import type { ClusterConfig } from '../config/types.ts';
import { readCaFile } from '../system/setting-file.ts';
import { AnswerTooLarge, type HttpAnswer, send, type SendOptions } from '../system/http.ts';
import { answerTooLarge, tidy } from './api-failures.ts';
import { KUBELET_FROZEN, kubeletDown, notServed, STALE_ADDRESS } from './kubelet-failures.ts';
import type { KubeletClient } from './kubelet-source.ts';
import type { ReaderToken } from './reader-token.ts';

/** A firewall drops packets without a word, and `doctor` should not wait long to learn that. */
const ROUTE_TEST_MS = 3 * SECOND_MS;

/** Reads each kubelet at its own address, with rights that cannot reach its exec endpoint. */
export function directClient(
  config: ClusterConfig,
  reader: ReaderToken,
  clusterCa: string | undefined,
): KubeletClient {
  const agent = agentFor(config, clusterCa);

  async function get(node: NodeAddress, path: string, maxBytes: number): Promise<Buffer> {
    const { token, readsPods } = await reader.get();
    if (path === 'pods' && !readsPods) throw new ProblemError(NO_PODS);
    const headers = {
      authorization: `Bearer ${token}`,
      'user-agent': 'kubelet-check',
      'accept-encoding': 'gzip',
    };
    const signal = AbortSignal.timeout(config.KUBELET_TIMEOUT);
    const answer = await ask(node, path, { agent, headers, signal, maxBytes });
    // An older kubelet takes only `nodes/proxy` for this path.
    if (path === 'pods' && answer.status === 403) throw new ProblemError(NO_PODS);
    if (answer.status !== 200) throw new ProblemError(turnedAway(answer));
    return answer.body;
  }

  return { get, noProfiles: NO_PROFILES, needsName: true };
}

/** Tries the route and the certificate, with no token. A refusal will do, if the certificate verifies. */
export function testRoute(
  node: NodeAddress,
  config: ClusterConfig,
  clusterCa: string | undefined,
): Promise<Problem | null> {
  const agent = agentFor({ ...config, KUBELET_INSECURE_TLS: false }, clusterCa);
  const options = { agent, signal: AbortSignal.timeout(ROUTE_TEST_MS) };
  return ask(node, 'healthz', options).then(() => null, problemOf);
}

/** No connection is kept, since a sweep would leave thousands open. */
function agentFor(config: ClusterConfig, clusterCa: string | undefined): Agent {
  const ca = readCaFile('KUBELET_CA_FILE', config.KUBELET_CA_FILE) ?? clusterCa;
  return new Agent({
    secureContext: createSecureContext({ ca, allowPartialTrustChain: true }),
    rejectUnauthorized: !config.KUBELET_INSECURE_TLS,
    maxCachedSessions: 0,
  });
}

async function ask(node: NodeAddress, path: string, options: SendOptions): Promise<HttpAnswer> {
  const address = `https://${node.endpoint}/${path}`;
  if (node.endpoint === null || !URL.canParse(address)) throw new ProblemError(NO_ADDRESS);
  try {
    return await send(new URL(address), { ...options, checkServerIdentity: identityCheck(node) });
  } catch (error) {
    if (error instanceof AnswerTooLarge) throw answerTooLarge(path, error);
    throw new ProblemError(options.signal?.aborted ? SILENT : notReached(node, error));
  }
}

const SILENT = {
  ...KUBELET_FROZEN,
  next: `If no node answers, open the route from the bot to the kubelets' port. ${KUBELET_FROZEN.next}`,
};

/** A certificate that the kubelet made itself has the node's name, and no address. */
function identityCheck({
  name,
}: NodeAddress): (host: string, certificate: PeerCertificate) => Error | undefined {
  return (host, certificate) =>
    checkServerIdentity(name, certificate) && checkServerIdentity(host, certificate);
}

const NO_PROFILES: Problem = {
  code: 'no-kubelet-access',
  cause: 'With `KUBELET_ACCESS=direct` the bot may not read profiles.',
  next: 'Someone who may use `nodes/proxy` can take one with `kubelet-check capture`, and judge it with `kubelet-check analyze`.',
};

const NO_PODS: Problem = {
  code: 'no-kubelet-access',
  cause:
    "With `KUBELET_ACCESS=direct` the bot may not read this kubelet's pods, so it sees no OOM kills.",
  next: 'From Kubernetes 1.33, `get` on `nodes/pods` allows that, as does `kubeletPods=true` in the chart.',
};

const NO_ADDRESS: Problem = {
  code: 'no-address',
  cause: 'The Node has no address at which to reach its kubelet.',
  next: 'See `kubectl get nodes -o wide`. A cloud controller adds the addresses of a new node.',
};

function notReached({ name, endpoint }: NodeAddress, error: unknown): Problem {
  const { code = '' } = error as NodeJS.ErrnoException;
  const reason = tidy(messageOf(error)) || code;
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID') {
    return {
      code: 'kubelet-certificate',
      cause: `The certificate at ${endpoint} is not that of \`${name}\`, so no token was sent: ${reason}.`,
      brief: "The certificate at its address is another machine's.",
      next: `${STALE_ADDRESS} Otherwise, give the kubelet a certificate with its node's name or address.`,
    };
  }
  if (/CERT|SIGNATURE/.test(code)) {
    return {
      code: 'kubelet-certificate',
      cause: `The certificate at ${endpoint} is not trusted, so no token was sent: ${reason}.`,
      brief: "The kubelet's certificate is not trusted.",
      next: "Have the cluster sign it with the kubelet's `serverTLSBootstrap` and an approver of its requests, or name its CA in KUBELET_CA_FILE. KUBELET_INSECURE_TLS skips the check.",
    };
  }
  if (code === 'EPROTO' || code.startsWith('ERR_SSL_')) {
    return {
      code: 'kubelet-certificate',
      cause: `The kubelet at ${endpoint} broke off the TLS handshake, as one with no certificate does.`,
      brief: 'The kubelet has no certificate.',
      next: 'Look for its pending request with `kubectl get csr`, and have that approved.',
    };
  }
  if (['ECONNREFUSED', 'ECONNRESET'].includes(code)) return kubeletDown(reason);
  return {
    code: 'kubelet-unreachable',
    cause: `The kubelet at ${endpoint} cannot be reached: ${reason}.`,
    brief: 'The kubelet cannot be reached.',
    next: "If its node is up, open the route from the bot to the kubelets' port.",
  };
}

function turnedAway({ status, body }: HttpAnswer): Problem {
  const detail = tidy(body.toString('utf8', 0, 10_000));
  if (status === 401) {
    return {
      code: 'unauthorized',
      cause: 'The kubelet did not accept the token.',
      next: 'Check KUBELET_TOKEN_FILE, and that the kubelet has `authentication.webhook.enabled`.',
    };
  }
  if (status === 403) {
    return {
      code: 'forbidden',
      cause: `Reading the kubelet is forbidden: ${detail}.`,
      next: 'Grant `get` on `nodes/metrics`, `nodes/stats` and `nodes/configz`. The last works from Kubernetes 1.33.',
    };
  }
  return status === 404 || status === 405 ? notServed(detail) : kubeletDown(`${status}: ${detail}`);
}
