import type { V1Node } from '@kubernetes/client-node';
import { type NodeInfo, toNodeInfo } from '../../core/node/node.ts';
import type { Clock } from '../system/clock.ts';
import { type Api, apiPath } from './api.ts';
import type { NodeDirectory } from './cluster.ts';

// No colon: the API server would read `name:port` as an address to proxy to.
const NODE_NAME = /^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$/;

/** A cluster's nodes. Listing 5,000 takes seconds, so the last whole list is kept for look-ups. */
export class KubeNodes implements NodeDirectory {
  readonly #api: Api;
  readonly #clock: Clock;
  #last: { readonly nodes: readonly NodeInfo[]; readonly atMs: number } | null = null;
  #listing: Promise<readonly NodeInfo[]> | null = null;

  constructor(api: Api, clock: Clock) {
    this.#api = api;
    this.#clock = clock;
  }

  list({ selector }: { readonly selector?: string } = {}): Promise<readonly NodeInfo[]> {
    if (selector) return this.#fetch(selector);
    this.#listing ??= this.#fetch()
      .then((nodes) => {
        this.#last = { nodes, atMs: this.#clock.nowMs() };
        return nodes;
      })
      .finally(() => (this.#listing = null));
    return this.#listing;
  }

  async recent(maxAgeMs: number): Promise<readonly NodeInfo[]> {
    const last = this.#last;
    return last && this.#clock.nowMs() - last.atMs < maxAgeMs ? last.nodes : this.list();
  }

  async get(name: string): Promise<NodeInfo | null> {
    const node = await this.getWhole(name);
    return node && toNodeInfo(node);
  }

  async getWhole(name: string): Promise<V1Node | null> {
    if (!NODE_NAME.test(name)) return null;
    return this.#api.find<V1Node>({ path: apiPath`/api/v1/nodes/${name}` });
  }

  #fetch(labelSelector?: string): Promise<NodeInfo[]> {
    return this.#api.list({ path: '/api/v1/nodes', query: { labelSelector } }, toNodeInfo);
  }
}
