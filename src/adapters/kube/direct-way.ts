import { Agent } from 'node:https';
import { checkServerIdentity, createSecureContext, type PeerCertificate } from 'node:tls';
import type { NodeAddress } from '../../model/node.ts';
import { ProblemError } from '../../model/problem.ts';
import type { ClusterConfig } from '../../model/settings.ts';
import { readCaFile } from '../system/ca-file.ts';
import { AnswerTooLarge, send } from '../system/http.ts';
import { answerTooLarge } from './api-failures.ts';
import { NO_ADDRESS, NO_PROFILES, notReached, turnedAway } from './direct-failures.ts';
import { KUBELET_FROZEN } from './kubelet-failures.ts';
import type { Way } from './kubelet-source.ts';
import type { ReaderToken } from './reader-token.ts';

/** Reads each kubelet at its own address, with rights that cannot reach its exec endpoint. */
export function directWay(
  config: ClusterConfig,
  token: ReaderToken,
  clusterCa: string | undefined,
): Way {
  const ca = readCaFile('KUBELET_CA_FILE', config.KUBELET_CA_FILE) ?? clusterCa;
  // No connection is kept, since a sweep would leave thousands open.
  const agent = new Agent({
    secureContext: createSecureContext({ ca, allowPartialTrustChain: true }),
    rejectUnauthorized: !config.KUBELET_INSECURE_TLS,
    maxCachedSessions: 0,
  });

  async function get(node: NodeAddress, path: string, maxBytes: number): Promise<Buffer> {
    const address = `https://${node.endpoint}/${path}`;
    if (node.endpoint === null || !URL.canParse(address)) throw new ProblemError(NO_ADDRESS);
    const headers = {
      authorization: `Bearer ${await token.get()}`,
      'user-agent': 'kubelet-check',
      'accept-encoding': 'gzip',
    };
    const signal = AbortSignal.timeout(config.KUBELET_TIMEOUT);
    const options = { agent, headers, signal, maxBytes, checkServerIdentity: identityCheck(node) };
    const answer = await send(new URL(address), options).catch((error: unknown) => {
      if (error instanceof AnswerTooLarge) throw answerTooLarge(path, error);
      throw new ProblemError(signal.aborted ? SILENT : notReached(node, error));
    });
    if (answer.status !== 200) throw new ProblemError(turnedAway(answer));
    return answer.body;
  }

  return { get, noProfiles: NO_PROFILES };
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
