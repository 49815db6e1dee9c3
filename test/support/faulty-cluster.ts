import { setTimeout as sleep } from 'node:timers/promises';
import { NO_SUCH_PAGE } from '../../src/demo/cluster/node-proxy.ts';
import type { NodeSpec } from '../../src/demo/cluster/node-spec.ts';
import { type ReplayOptions, startReplayCluster } from '../../src/demo/cluster/replay-cluster.ts';
import { failure, json, text } from '../../src/demo/cluster/reply.ts';

/** A replayed node that can also fail in the ways that only tests need. */
export interface FaultyNode extends Omit<NodeSpec, 'failure'> {
  /** `frozen` never answers; `frozen-handshake` is the 503 that a new connection gets after 10 s. */
  readonly failure?: NodeSpec['failure'] | keyof typeof REPLAYED_AS;
  /** What a restart pod brings about, if not a restart. */
  readonly restart?: 'never-returns' | 'image-unpullable';
}

/** The nearest state that the replayed cluster itself has. */
const REPLAYED_AS = {
  forbidden: null,
  'debugging-off': 'profiling-off',
  frozen: 'down',
  'frozen-profiles': null,
  'frozen-handshake': 'down',
} as const;

export interface Fault {
  /** Tested against `METHOD /path`; every request by default. */
  readonly match?: RegExp;
  /** Once by default. */
  readonly times?: number;
  readonly delayMs?: number;
  /** Holds the answer back until this settles. */
  readonly until?: Promise<unknown>;
  readonly status?: number;
  readonly retryAfterSeconds?: number;
  /** Carries the request out, then drops the connection instead of answering. */
  readonly loseAnswer?: boolean;
  /** Answers 200 with this, as a broken proxy or kubelet might. */
  readonly body?: string | Buffer;
}

const VERBS = { POST: 'create', PUT: 'update', DELETE: 'delete' };

/** The replayed cluster, with RBAC, admission control, and the ways in which a real one fails. */
export async function startFaultyCluster(
  options: Omit<ReplayOptions, 'nodes'> & { nodes: readonly FaultyNode[] },
) {
  const troubles = new Map<string, Pick<FaultyNode, 'failure' | 'restart'>>();
  /** Permissions to withhold, such as `create pods` or `get nodes/proxy`. */
  const denied = new Set<string>();
  let faults: (Fault & { left: number })[] = [];
  let podDenial: string | null = null;

  function replayable(name: string, spec) {
    troubles.set(name, { ...troubles.get(name), ...spec });
    const { failure } = spec;
    return failure in REPLAYED_AS ? { ...spec, failure: REPLAYED_AS[failure] } : spec;
  }

  async function answer({ method, path, body }, usual) {
    const permission = permissionFor(method, path);
    if (denied.has(permission)) return forbidden(...(permission.split(' ') as [string, string]));
    if (permission === 'create selfsubjectaccessreviews') {
      const { verb, resource, subresource } = body.spec.resourceAttributes;
      const allowed = !denied.has(`${verb} ${resource}${subresource ? `/${subresource}` : ''}`);
      return json({ spec: body.spec, status: { allowed } }, 201);
    }
    if (permission === 'create pods' && podDenial) {
      return failure(403, `pods "${body.metadata.name}" is forbidden: ${podDenial}`);
    }
    const [, node = '', page = ''] = /^\/api\/v1\/nodes\/([^/]+)\/proxy\/(.*)/.exec(path) ?? [];
    return kubeletAnswer(troubles.get(node)?.failure, page, usual);
  }

  const cluster = await startReplayCluster({
    ...options,
    nodes: options.nodes.map((spec) => replayable(spec.name, spec)),
    async intercept(request, usual, response) {
      const line = `${request.method} ${request.path}`;
      const fault = faults.find((next) => (next.match?.test(line) ?? true) && next.left-- > 0);
      if (fault?.delayMs) await sleep(fault.delayMs, undefined, { ref: false });
      await fault?.until;
      if (fault?.body !== undefined) return { status: 200, headers: {}, body: fault.body };
      const reply = fault?.status ? refusal(fault) : await answer(request, usual);
      if (!fault?.loseAnswer) return reply;
      response.destroy();
      return null;
    },
  });

  const { state } = cluster;
  const restart = state.runPod.bind(state);
  state.runPod = (pod, node) => {
    const trouble = troubles.get(node.spec.name)?.restart;
    if (trouble === 'image-unpullable') pod.status = unpullable(pod);
    else if (trouble === 'never-returns') state.stopKubelet(pod, node);
    else restart(pod, node);
  };

  return {
    ...cluster,
    denied,
    addNode: (spec: FaultyNode) => cluster.addNode(replayable(spec.name, spec)),
    changeNode: (name: string, change: Omit<FaultyNode, 'name'>) =>
      cluster.changeNode(name, replayable(name, change)),
    /** Has admission control refuse new pods for this reason; null lets them in again. */
    denyPods(reason: string | null) {
      podDenial = reason;
    },
    fail: (fault: Fault) => void faults.push({ ...fault, left: fault.times ?? 1 }),
    clearFaults() {
      faults = [];
    },
  };
}

/** As RBAC names it: `get nodes/proxy`, `list pods`. */
function permissionFor(method: string, path: string) {
  const rest = path.replace(/^\/(api\/v1|apis\/[^/]+\/v1)\/(namespaces\/[^/]+\/)?/, '');
  const [resource, name, subresource] = rest.split('/');
  const verb = VERBS[method] ?? (name ? 'get' : 'list');
  return `${verb} ${resource}${subresource ? `/${subresource}` : ''}`;
}

async function kubeletAnswer(trouble: FaultyNode['failure'], page: string, usual) {
  if (trouble === 'forbidden') return forbidden('get', 'nodes/proxy');
  if (trouble === 'frozen') return null;
  if (trouble === 'frozen-profiles' && page.startsWith('debug/')) return null;
  if (trouble === 'frozen-handshake') {
    await sleep(10_000, undefined, { ref: false });
    return failure(503, 'error trying to reach service: net/http: TLS handshake timeout');
  }
  if (trouble !== 'debugging-off') return usual();
  if (page.startsWith('debug/')) return text('Debug endpoints are disabled.\n', 405);
  return page === 'configz' ? NO_SUCH_PAGE : usual();
}

function refusal({ status, retryAfterSeconds }: Fault) {
  const reply = failure(status!, 'the server cannot serve this request, please try again later');
  if (retryAfterSeconds === undefined) return reply;
  return { ...reply, headers: { ...reply.headers, 'retry-after': String(retryAfterSeconds) } };
}

function unpullable({ spec }) {
  return {
    phase: 'Pending',
    containerStatuses: spec.containers.map(({ name, image }) => ({
      name,
      image,
      imageID: '',
      ready: false,
      restartCount: 0,
      state: {
        waiting: { reason: 'ImagePullBackOff', message: `Back-off pulling image "${image}"` },
      },
    })),
  };
}

function forbidden(verb: string, resource: string) {
  const cause = `User "kubelet-check" cannot ${verb} resource "${resource}" in API group ""`;
  return failure(403, `${resource.split('/')[0]} is forbidden: ${cause}`);
}
