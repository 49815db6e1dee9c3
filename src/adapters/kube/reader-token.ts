import { readFile } from 'node:fs/promises';
import type { User } from '@kubernetes/client-node';
import { badSetting, messageOf } from '../../model/problem.ts';
import type { ClusterConfig } from '../../model/settings.ts';
import { decodeText } from '../../model/text.ts';
import { MINUTE_MS } from '../../model/units.ts';
import { isAllowed, type Permission, powersOf } from './access-review.ts';
import { ApiError } from './api-failures.ts';
import type { Api } from './api.ts';

const USE_A_READER =
  'Set KUBELET_TOKEN_FILE to the token of a service account that can only read, as the chart does with `kubeletAccess=direct`.';

/**
 * The token that kubelets are sent. Whoever is root on any one node gets it, so the API server is
 * first asked whether it could start a pod or run a command.
 */
export class ReaderToken {
  readonly #api: Api;
  readonly #config: ClusterConfig;
  readonly #user: User | null;
  #current: { readonly token: Promise<string>; readonly untilMs: number } | null = null;

  constructor(api: Api, config: ClusterConfig, user: User | null) {
    this.#user = user;
    this.#api = api;
    this.#config = config;
  }

  get(): Promise<string> {
    if (!this.#current || this.#current.untilMs < performance.now()) {
      this.#current = { token: this.#vetted(), untilMs: performance.now() + MINUTE_MS };
      this.#current.token.catch(() => (this.#current = null));
    }
    return this.#current.token;
  }

  async allows(permission: Permission): Promise<boolean> {
    return isAllowed(this.#api, permission, await this.get());
  }

  async #vetted(): Promise<string> {
    const token = await this.#read();
    for (const power of powersOf(this.#config)) {
      if (!(await isAllowed(this.#api, power, token).catch(this.#blameFile))) continue;
      throw badSetting(
        `No kubelet is sent a token that may ${power.verb} ${power.resource}.`,
        USE_A_READER,
      );
    }
    return token;
  }

  readonly #blameFile = (error: unknown): never => {
    const isRefused = error instanceof ApiError && error.status === 401;
    if (!isRefused || this.#config.KUBELET_TOKEN_FILE === null) throw error;
    throw badSetting(
      'This cluster does not accept the token in KUBELET_TOKEN_FILE.',
      'Renew it. Each cluster needs a file of its own, set under `clusters` in the config file.',
    );
  };

  async #read(): Promise<string> {
    const file = this.#config.KUBELET_TOKEN_FILE;
    if (file === null) {
      // This cluster can vouch only for what a token may do here.
      if (this.#user?.exec ?? this.#user?.authProvider) {
        throw badSetting(
          "No kubelet is sent an auth plugin's token, which may have powers in other clusters.",
          USE_A_READER,
        );
      }
      const token = await this.#api.token();
      if (token) return token;
      throw badSetting(
        'The kubeconfig logs in without a token, and a kubelet needs one.',
        USE_A_READER,
      );
    }
    try {
      return decodeText(await readFile(file)).trim();
    } catch (error) {
      throw badSetting(`KUBELET_TOKEN_FILE cannot be read: ${messageOf(error)}.`, USE_A_READER);
    }
  }
}
