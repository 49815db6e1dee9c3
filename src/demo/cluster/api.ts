import { randomUUID } from 'node:crypto';
import type { CoreV1Event, V1Lease, V1Pod } from '@kubernetes/client-node';
import type { ClusterState } from './cluster-state.ts';
import { proxy } from './node-proxy.ts';
import { labelsOf, leaseObject, nodeObject, workloadPods } from './objects.ts';
import type { ReplayedNode } from './replayed-node.ts';
import { type Reply, failure, json, notFound } from './reply.ts';
import { parseSelector } from './selector.ts';

export interface ApiRequest {
  readonly method: string;
  readonly path: string;
  readonly query: Readonly<Record<string, string>>;
  readonly body: unknown;
  readonly acceptsGzip: boolean;
  readonly atMs: number;
}

type Handler = (state: ClusterState, request: ApiRequest, params: readonly string[]) => Reply;

/** The request line, and its handler. */
const ROUTES: readonly (readonly [RegExp, Handler])[] = [
  [/^GET \/api\/v1\/nodes$/, listNodes],
  [/^GET \/api\/v1\/nodes\/([^/]+)$/, onNode((node) => json(nodeObject(node)))],
  [
    /^GET \/api\/v1\/nodes\/([^/]+)\/proxy\/(.*)$/,
    onNode((node, { acceptsGzip }, path) => proxy(node, path, acceptsGzip)),
  ],
  [
    /^GET \/apis\/coordination\.k8s\.io\/v1\/namespaces\/kube-node-lease\/leases\/([^/]+)$/,
    onNode((node) => json(leaseObject(node))),
  ],
  [/^GET \/api\/v1\/(?:namespaces\/([^/]+)\/)?pods$/, listPods],
  [/^GET \/api\/v1\/(?:namespaces\/([^/]+)\/)?events$/, listEvents],
  [/^POST \/api\/v1\/namespaces\/([^/]+)\/pods$/, createPod],
  [/^GET \/api\/v1\/namespaces\/([^/]+)\/pods\/([^/]+)$/, getPod],
  [/^DELETE \/api\/v1\/namespaces\/([^/]+)\/pods\/([^/]+)$/, deletePod],
  [/^POST \/api\/v1\/namespaces\/[^/]+\/events$/, createEvent],
  [/^(?:POST|PUT) (.*\/leases)(?:\/[^/]+)?$/, writeLease],
  [/^GET .*\/([^/]+)\/([^/]+)$/, getObject],
];

export function answer(state: ClusterState, request: ApiRequest): Reply {
  for (const [pattern, handle] of ROUTES) {
    const match = pattern.exec(`${request.method} ${request.path}`);
    if (match) return handle(state, request, match.slice(1));
  }
  return failure(404, 'the server could not find the requested resource');
}

function onNode(handle: (node: ReplayedNode, request: ApiRequest, rest: string) => Reply): Handler {
  return ({ nodes }, request, [segment = '', rest = '']) => {
    const name = decodeURIComponent(segment);
    const node = nodes.get(name);
    return node ? handle(node, request, rest) : notFound('nodes', name);
  };
}

function listNodes({ nodes }: ClusterState, { query }: ApiRequest): Reply {
  const matches = parseSelector(query.labelSelector ?? '');
  if (!matches) return failure(400, `unable to parse requirement: ${query.labelSelector}`);
  const after = Buffer.from(query.continue ?? '', 'base64url').toString();
  const rest = [...nodes.values()]
    .filter((node) => node.spec.name > after && matches(labelsOf(node)))
    .toSorted((a, b) => (a.spec.name < b.spec.name ? -1 : 1));
  const page = rest.slice(0, Number(query.limit) || undefined);
  const last = page.length < rest.length ? page.at(-1)?.spec.name : undefined;
  const metadata = { continue: last && Buffer.from(last).toString('base64url') };
  return json({ kind: 'NodeList', apiVersion: 'v1', metadata, items: page.map(nodeObject) });
}

function allPods({ nodes, pods }: ClusterState): V1Pod[] {
  return [...pods, ...[...nodes.values()].flatMap(workloadPods)];
}

function listPods(
  state: ClusterState,
  { query }: ApiRequest,
  [namespace]: readonly string[],
): Reply {
  const hasLabels = parseSelector(query.labelSelector ?? '');
  const hasFields = parseSelector(query.fieldSelector ?? '');
  if (!hasLabels || !hasFields) return failure(400, 'unable to parse requirement');
  const items = allPods(state).filter(
    ({ metadata = {}, spec, status }) =>
      (!namespace || metadata.namespace === namespace) &&
      hasLabels(metadata.labels ?? {}) &&
      hasFields({
        'metadata.name': metadata.name,
        'spec.nodeName': spec?.nodeName ?? '',
        'status.phase': status?.phase,
        'status.podIP': status?.podIP,
      }),
  );
  return json({ kind: 'PodList', apiVersion: 'v1', metadata: {}, items });
}

function isNamed([namespace, name]: readonly (string | undefined)[]): (pod: V1Pod) => boolean {
  return ({ metadata }) => metadata?.namespace === namespace && metadata?.name === name;
}

function createPod(
  state: ClusterState,
  request: ApiRequest,
  [namespace]: readonly string[],
): Reply {
  const pod = structuredClone(request.body) as V1Pod;
  const name = pod.metadata?.name ?? '';
  if (!/^[a-z\d]([a-z\d.-]{0,251}[a-z\d])?$/.test(name)) {
    return failure(422, `Pod "${name}" is invalid: metadata.name: Invalid value`, 'Invalid');
  }

  if (state.pods.some(isNamed([namespace, name]))) {
    return failure(409, `pods "${name}" already exists`, 'AlreadyExists');
  }
  Object.assign(pod.metadata ?? {}, { namespace });
  return json(request.query.dryRun === 'All' ? pod : state.createPod(pod), 201);
}

function getPod(state: ClusterState, _: ApiRequest, params: readonly string[]): Reply {
  const pod = state.pods.find(isNamed(params)) ?? allPods(state).find(isNamed(params));
  return pod ? json(pod) : notFound('pods', params[1] ?? '');
}

function deletePod({ pods }: ClusterState, _: ApiRequest, params: readonly string[]): Reply {
  const index = pods.findIndex(isNamed(params));
  return index === -1 ? notFound('pods', params[1] ?? '') : json(pods.splice(index, 1)[0]);
}

function getObject(
  { objects }: ClusterState,
  { path }: ApiRequest,
  [resource = '', name = '']: readonly string[],
): Reply {
  return objects.has(path) ? json(objects.get(path)) : notFound(resource, name);
}

function listEvents(
  { events, nodes }: ClusterState,
  { query }: ApiRequest,
  [namespace]: readonly string[],
): Reply {
  const hasFields = parseSelector(query.fieldSelector ?? '');
  if (!hasFields) return failure(400, 'unable to parse requirement');
  const recorded = [...nodes.values()].flatMap(({ whole }) => whole?.events ?? []);
  const items = [...events, ...recorded].filter(
    ({ involvedObject: about, reason }) =>
      (!namespace || about.namespace === namespace) &&
      hasFields({ 'involvedObject.kind': about.kind, 'involvedObject.name': about.name, reason }),
  );
  return json({ kind: 'EventList', apiVersion: 'v1', metadata: {}, items });
}

function createEvent({ events }: ClusterState, { body, query }: ApiRequest): Reply {
  const { name } = (body as CoreV1Event).metadata;
  if (events.some(({ metadata }) => metadata.name === name)) {
    return failure(409, `events "${name}" already exists`, 'AlreadyExists');
  }
  if (query.dryRun !== 'All') events.push(body as CoreV1Event);
  return json(body, 201);
}

/** As the real server does, it refuses a write that does not name the version which it has. */
function writeLease(
  { objects }: ClusterState,
  { body }: ApiRequest,
  [all]: readonly string[],
): Reply {
  const lease = structuredClone(body) as V1Lease;
  const { metadata = {} } = lease;
  const path = `${all}/${metadata.name}`;
  const { uid = randomUUID(), resourceVersion } = (objects.get(path) as V1Lease)?.metadata ?? {};
  if (metadata.resourceVersion !== resourceVersion) {
    return failure(409, `leases "${metadata.name}" has been modified`, 'Conflict');
  }
  Object.assign(metadata, { uid, resourceVersion: randomUUID() });
  objects.set(path, lease);
  return json(lease);
}
