import { readFile } from 'node:fs/promises';
import pMap, { pMapSkip } from 'p-map';
import { badSetting, messageOf } from '../../core/node/problem.ts';
import type { ClusterConfig } from '../config/types.ts';
import { decodeText, parseJson } from '../../core/node/text.ts';
import { MINUTE_MS } from '../../core/node/units.ts';
import { isAllowed, KUBELET_PODS, type Permission, PROXY } from './access-review.ts';
import { ApiError } from './api-failures.ts';
import type { Api } from './api.ts';

const USE_A_READER =
  'Set KUBELET_TOKEN_FILE to the token of a service account that can only read, as the chart does with `kubeletAccess=direct`.';

const REVIEWS_AT_ONCE = 5;

/** What no token for reading kubelets has, and most tokens that were made for something else do. */
const POWERS: readonly Permission[] = [
  { verb: 'get', resource: 'secrets' },
  { verb: 'list', resource: 'secrets' },
  { verb: 'list', resource: 'pods' },
  { verb: 'create', resource: 'pods' },
  { verb: 'create', resource: 'pods/exec' },
  { verb: 'get', resource: 'pods/exec' },
  { verb: 'create', resource: 'serviceaccounts/token' },
  { verb: 'patch', resource: 'deployments', group: 'apps' },
];

interface VettedToken {
  readonly token: string;
  readonly readsPods: boolean;
}

/**
 * The token that kubelets are sent. Whoever is root on any one node gets it, so it is never the
 * kubeconfig's, and the API server is first asked whether it can do more than read them.
 */
export class ReaderToken {
  readonly #api: Api;
  readonly #config: ClusterConfig;
  #current: { readonly token: Promise<VettedToken>; readonly untilMs: number } | null = null;

  constructor(api: Api, config: ClusterConfig) {
    this.#api = api;
    this.#config = config;
  }

  get(): Promise<VettedToken> {
    if (!this.#current || this.#current.untilMs < performance.now()) {
      this.#current = { token: this.#vetted(), untilMs: performance.now() + MINUTE_MS };
      this.#current.token.catch(() => (this.#current = null));
    }
    return this.#current.token;
  }

  async allows(permission: Permission): Promise<boolean> {
    return isAllowed(this.#api, permission, (await this.get()).token);
  }

  async #vetted(): Promise<VettedToken> {
    const token = await this.#read();
    // A right in the whole cluster shows in any namespace. These are where a narrower one is likely.
    const namespaces = new Set([this.#config.RESTART_NAMESPACE, 'kube-system', homeOf(token)]);
    const powers = [...namespaces].flatMap((namespace) =>
      POWERS.map((power) => ({ ...power, namespace })),
    );
    const [held] = await pMap(
      [PROXY, ...powers],
      async (power) => ((await isAllowed(this.#api, power, token)) ? power : pMapSkip),
      { concurrency: REVIEWS_AT_ONCE },
    ).catch(this.#blameFile);
    if (!held) return { token, readsPods: await isAllowed(this.#api, KUBELET_PODS, token) };
    throw badSetting(
      `No kubelet is sent a token that may ${held.verb} ${held.resource}.`,
      USE_A_READER,
    );
  }

  readonly #blameFile = (error: unknown): never => {
    if (!(error instanceof ApiError && error.status === 401)) throw error;
    throw badSetting(
      'This cluster does not accept the token in KUBELET_TOKEN_FILE.',
      'Renew it. Each cluster needs a file of its own, set under `clusters` in the config file.',
    );
  };

  async #read(): Promise<string> {
    try {
      return decodeText(await readFile(this.#config.KUBELET_TOKEN_FILE ?? '')).trim();
    } catch (error) {
      throw badSetting(`KUBELET_TOKEN_FILE cannot be read: ${messageOf(error)}.`, USE_A_READER);
    }
  }
}

/** The namespace of the service account whose token this is. */
function homeOf(token: string): string {
  const claims = parseJson(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString());
  const subject = String((claims as { sub?: unknown } | null)?.sub);
  return /^system:serviceaccount:([^:]+):/.exec(subject)?.[1] ?? 'default';
}
