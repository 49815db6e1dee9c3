import { Agent } from 'node:https';
import { checkServerIdentity, createSecureContext, type PeerCertificate } from 'node:tls';
import type { NodeAddress } from '../../core/node/node.ts';
import { type Problem, ProblemError, problemOf } from '../../core/node/problem.ts';
import type { ClusterConfig } from '../config/types.ts';
import { SECOND_MS } from '../../core/node/units.ts';
import { readCaFile } from '../system/ca-file.ts';
import { AnswerTooLarge, type HttpAnswer, send, type SendOptions } from '../system/http.ts';
import { answerTooLarge } from './api-failures.ts';
import { NO_ADDRESS, NO_PROFILES, notReached, turnedAway } from './direct-failures.ts';
import { KUBELET_FROZEN } from './kubelet-failures.ts';
import type { Way } from './kubelet-source.ts';
import type { ReaderToken } from './reader-token.ts';

/** A firewall drops packets without a word, and `doctor` should not wait long to learn that. */
const KNOCK_MS = 3 * SECOND_MS;

/** Reads each kubelet at its own address, with rights that cannot reach its exec endpoint. */
export function directWay(
  config: ClusterConfig,
  token: ReaderToken,
  clusterCa: string | undefined,
): Way {
  const agent = agentFor(config, clusterCa);

  async function get(node: NodeAddress, path: string, maxBytes: number): Promise<Buffer> {
    const headers = {
      authorization: `Bearer ${await token.get()}`,
      'user-agent': 'kubelet-check',
      'accept-encoding': 'gzip',
    };
    const signal = AbortSignal.timeout(config.KUBELET_TIMEOUT);
    const answer = await ask(node, path, { agent, headers, signal, maxBytes });
    if (answer.status !== 200) throw new ProblemError(turnedAway(answer));
    return answer.body;
  }

  return { get, noProfiles: NO_PROFILES, needsName: true };
}

/** Tries the route and the certificate, with no token. A refusal will do, if the certificate verifies. */
export function knock(
  node: NodeAddress,
  config: ClusterConfig,
  clusterCa: string | undefined,
): Promise<Problem | null> {
  const agent = agentFor({ ...config, KUBELET_INSECURE_TLS: false }, clusterCa);
  const options = { agent, signal: AbortSignal.timeout(KNOCK_MS) };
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
