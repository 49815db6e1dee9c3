import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';

import type { CoreV1Event, V1Pod } from '@kubernetes/client-node';
import type { Account } from '../../core/node/account.ts';
import type { Reading } from '../../core/node/reading.ts';
import { type Clock, SYSTEM_CLOCK } from '../../platform/system/clock.ts';
import { listenOnLoopback, urlOf } from '../server/loopback.ts';
import { answer, type ApiRequest } from './api.ts';
import { ClusterState, type Restart } from './cluster-state.ts';
import type { NodeChange, NodeSpec } from './node-spec.ts';
import type { ReplayedNode } from './replayed-node.ts';
import type { Reply } from './reply.ts';

export type { NodeChange, NodeSpec } from './node-spec.ts';

export interface ReplayOptions {
  readonly nodes: readonly NodeSpec[];
  /** The name of the kubeconfig's context; `replay` by default. */
  readonly context?: string;
  /** How long a restarting kubelet is down; 1 s by default. */
  readonly downtimeMs?: number;
  /** What dates its answers, and what its pods and kubelets take their time by. */
  readonly clock?: Clock;
  /** Answers in the cluster's place, which `usual` stands for. Null sends nothing. */
  readonly intercept?: (
    request: ApiRequest,
    usual: () => Reply,
    response: ServerResponse,
  ) => Promise<Reply | null>;
}

export interface ReplayCluster {
  readonly url: string;
  /** The path of a file that lasts until `close`. */
  readonly kubeconfig: string;
  readonly context: string;
  readonly requests: readonly ApiRequest[];
  readonly restarts: readonly Restart[];
  readonly restartCount: (node: string) => number;
  /** The pods that were created through the API and still exist. */
  readonly pods: readonly V1Pod[];
  readonly events: readonly CoreV1Event[];
  /** More to serve by path, such as `/api/v1/persistentvolumes/NAME`. */
  readonly objects: Map<string, object>;
  /** What it holds, for a test that needs to reach in. */
  readonly state: ClusterState;
  readonly addNode: (spec: NodeSpec) => void;
  readonly changeNode: (name: string, change: NodeChange) => void;
  readonly removeNode: (name: string) => void;
  /** The recorded readings that lead up to what the node served at first. */
  readonly history: (name: string) => Reading[];
  /** Likewise, where its memory went. Empty unless the recording has that. */
  readonly accounts: (name: string) => Account[];

  readonly close: () => Promise<void>;
}

/** A Kubernetes API on loopback whose kubelets answer from the recordings, and can be restarted. */
export async function startReplayCluster(options: ReplayOptions): Promise<ReplayCluster> {
  const { nodes, context = 'replay', downtimeMs = 1000, clock = SYSTEM_CLOCK, intercept } = options;
  const state = new ClusterState(downtimeMs, clock);
  for (const spec of nodes) state.addNode(spec);
  const requests: ApiRequest[] = [];

  const server = await listenOnLoopback(async (incoming, response) => {
    const request = { ...(await readRequest(incoming)), atMs: clock.nowMs() };
    requests.push(request);
    const usual = (): Reply => answer(state, request);
    const reply = intercept ? await intercept(request, usual, response) : usual();
    if (reply) response.writeHead(reply.status, reply.headers).end(reply.body);
  });

  const folder = await mkdtemp(join(tmpdir(), 'kubelet-check-replay-'));
  const kubeconfig = join(folder, 'kubeconfig');
  await writeFile(kubeconfig, JSON.stringify(kubeconfigFor(context, server.url)));
  const nodeNamed = (name: string): ReplayedNode => {
    const node = state.nodes.get(name);
    if (!node) throw new Error(`The replayed cluster has no node ${name}`);
    return node;
  };

  return {
    url: server.url,
    kubeconfig,
    context,
    requests,
    restarts: state.restarts,
    restartCount: (name) => state.restarts.filter(({ node }) => node === name).length,
    pods: state.pods,
    events: state.events,
    objects: state.objects,
    state,
    addNode: (spec) => state.addNode(spec),
    changeNode: (name, change) => nodeNamed(name).change(change),
    removeNode(name) {
      // Events outlive their node.
      state.events.push(...(state.nodes.get(name)?.whole?.events ?? []));
      state.nodes.delete(name);
    },
    history: (name) => nodeNamed(name).history(),
    accounts: (name) => nodeNamed(name).accounts(),
    async close() {
      await server.close();
      await rm(folder, { recursive: true, force: true });
    },
  };
}

async function readRequest(incoming: IncomingMessage): Promise<Omit<ApiRequest, 'atMs'>> {
  const { pathname, searchParams } = urlOf(incoming);
  const body = await text(incoming);
  return {
    method: incoming.method ?? 'GET',
    path: pathname,
    query: Object.fromEntries(searchParams),
    body: body ? JSON.parse(body) : null,
    acceptsGzip: incoming.headers['accept-encoding']?.includes('gzip') ?? false,
  };
}

function kubeconfigFor(name: string, server: string): object {
  return {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': name,
    contexts: [{ name, context: { cluster: name, user: name } }],
    // The client library takes an http:// server only with this flag.
    clusters: [{ name, cluster: { server, 'insecure-skip-tls-verify': true } }],
    users: [{ name, user: { token: 'replay' } }],
  };
}
