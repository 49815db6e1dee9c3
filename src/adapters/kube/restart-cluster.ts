import type { V1Pod } from '@kubernetes/client-node';
import type { AuditEntry } from '../../model/audit-entry.ts';
import type { Restartable } from '../../model/node-process.ts';
import type { NodeInfo } from '../../model/node.ts';
import { type Problem, ProblemError, unknownNode } from '../../model/problem.ts';
import type { LeftOut } from '../../model/restart-offer.ts';
import type { Launch, RestartRequest } from '../../model/restart-request.ts';
import type { RawSnapshot } from '../../model/snapshot.ts';
import { MINUTE_MS, SECOND_MS } from '../../model/units.ts';
import type { RestartPodSighting } from '../../restart/data-loss.ts';
import type { Inspection, RestartObservation } from '../../restart/observation.ts';
import { reportOn } from '../../restart/pod-report.ts';
import { doomedPods } from '../../restart/preflight/admission.ts';
import {
  nodeRefusal,
  readyFloorRefusal,
  underMaintenance,
} from '../../restart/preflight/node-gates.ts';
import { isReady, podName } from '../../restart/preflight/pods.ts';
import { runtimeDown } from '../../restart/preflight/runtime-gates.ts';
import { sidecarBugRefusal } from '../../restart/preflight/sidecar-bug.ts';
import {
  type PodOrder,
  REQUEST_LABEL,
  restartPod,
  restartPodName,
} from '../../restart/restart-pod.ts';
import { hazard } from '../../restart/standing/granted-requests.ts';
import type { Purpose, RestartCluster } from '../../services/ports/restart-cluster.ts';
import { ApiError } from './api-failures.ts';
import { apiPath, type ApiRequest } from './api.ts';
import type { KubeCluster } from './connect.ts';
import { dryRun } from './dry-run.ts';
import { lockOn } from './maintenance-locks.ts';
import { nodeEvent } from './node-event.ts';
import { certainWarning, warningsFor } from './restart-warnings.ts';

const NODE_LIST_MAX_AGE_MS: Readonly<Record<Purpose, number>> = {
  preview: 10 * MINUTE_MS,
  request: MINUTE_MS,
  launch: SECOND_MS,
  // The control plane itself takes longer than this to notice that a node is gone.
  turn: 30 * SECOND_MS,
};

const EVENTS_PATH = '/api/v1/namespaces/default/events';

export class KubeRestartCluster implements RestartCluster {
  readonly lagMs: number;
  readonly #cluster: KubeCluster;

  constructor(cluster: KubeCluster) {
    this.lagMs = cluster.sources.kubelet.lagMs;
    this.#cluster = cluster;
  }

  async inspect(name: string, purpose: Purpose, component?: Restartable): Promise<Inspection> {
    const { api, nodes, sources, config } = this.#cluster;
    const node = await this.#node(name);
    const refusal =
      nodeRefusal(node, config, component) ??
      readyFloorRefusal(await nodes.recent(NODE_LIST_MAX_AGE_MS[purpose]), config);
    if (refusal) throw new ProblemError(refusal);
    const [{ processStartMs, rssBytes }, pods, lock] = await Promise.all([
      sources.kubelet.reading(node),
      this.#podsOn(name),
      lockOn(api, name, Date.now()),
      purpose === 'preview' ? null : dryRun(api, name, config, component),
    ]);
    if (lock) throw new ProblemError(underMaintenance(lock));
    if (processStartMs === null) {
      throw new ProblemError({
        code: 'no-start-time',
        cause: "The kubelet's start time is not known, so a restart could not be proven.",
        next: 'Make sure that its metric `process_start_time_seconds` is not dropped.',
      });
    }
    const found = {
      kubelet: { node: name, uid: node.uid, processStartMs },
      readyPods: pods
        .filter(isReady)
        .map((pod) => ({ uid: pod.metadata?.uid ?? '', name: podName(pod) })),
    };
    // The hazards are all those of a kubelet that starts and admits its pods anew.
    if (component === 'runtime') {
      return { ...found, rssBytes: await this.#runtimeRss(node), doomed: [], warnings: [] };
    }
    const sidecarBug = sidecarBugRefusal(node, pods);
    if (sidecarBug) throw new ProblemError(sidecarBug);
    const isAsked = purpose === 'preview' || purpose === 'request';
    const warnings = isAsked ? await warningsFor(this.#cluster, node, pods) : [];
    return { ...found, rssBytes, doomed: doomedPods(node, pods), warnings };
  }

  async screen(
    names: readonly string[],
    component: Restartable,
    isUnattended = false,
  ): Promise<LeftOut[]> {
    const { nodes, config } = this.#cluster;
    const all = await nodes.recent(NODE_LIST_MAX_AGE_MS.launch);
    const refusal = readyFloorRefusal(all, config);
    if (refusal) throw new ProblemError(refusal);
    const byName = new Map(all.map((node) => [node.name, node]));
    return names.flatMap((name) => {
      const node = byName.get(name);
      if (!node) return { node: name, problem: unknownNode(name) };
      const warning = isUnattended && component === 'kubelet' && certainWarning(node, config);
      const problem = nodeRefusal(node, config, component) ?? (warning && hazard(warning));
      return problem ? { node: name, problem } : [];
    });
  }

  async runtimeDown(name: string): Promise<Problem> {
    return runtimeDown(await this.#node(name));
  }

  async takeProfiles(name: string): Promise<RawSnapshot | null> {
    const node = await this.#cluster.nodes.get(name);
    // Profiling may be off, which is no reason to leave a kubelet leaking.
    const raw = node && (await this.#cluster.sources.kubelet.measure(node)).raw;
    return raw?.heap ? raw : null;
  }

  async createPod(order: PodOrder, namespace: string): Promise<void> {
    const body = restartPod(order, { ...this.#cluster.config, RESTART_NAMESPACE: namespace });
    await this.#create(apiPath`/api/v1/namespaces/${namespace}/pods`, body);
  }

  async deletePod(requestId: string, namespace: string): Promise<void> {
    // With any grace period, a dead kubelet would leave the pod Terminating for ever.
    const query = { gracePeriodSeconds: '0' };
    await this.#cluster.api.find({ method: 'DELETE', path: podPath(requestId, namespace), query });
  }

  async observe(
    { id, node: name, uid, state, component }: RestartRequest,
    launch: Launch,
  ): Promise<RestartObservation> {
    const { api, nodes, sources } = this.#cluster;
    const node = await nodes.get(name).catch(() => undefined);
    const leasePath = apiPath`/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/${name}`;
    const verifying = state.kind === 'verifying';
    const orNull = <T>(work: Promise<T>): Promise<T | null> => work.catch(() => null);
    const path = podPath(id, launch.namespace);
    const [reading, runtimeRssBytes, pod, lease, pods] = await Promise.all([
      node ? orNull(sources.kubelet.reading(node)) : null,
      node && verifying && component === 'runtime' ? this.#runtimeRss(node) : null,
      orNull(api.find<V1Pod>({ path }).then((found) => reportOn(found, component))),
      verifying ? orNull(api.json<{ spec?: { renewTime?: string } }>({ path: leasePath })) : null,
      verifying ? orNull(this.#podsOn(name)) : null,
    ]);
    return {
      node: node === undefined ? null : conditionOf(node, uid),
      reading,
      runtimeRssBytes,
      pod,
      leaseRenewedAtMs: Date.parse(lease?.spec?.renewTime ?? '') || null,
      workloads: pods && workloadsOf(pods),
    };
  }

  async recordEvent(entry: AuditEntry): Promise<void> {
    const event = nodeEvent(entry);
    if (!event) return;
    event.involvedObject.uid = (await this.#cluster.nodes.get(entry.node ?? ''))?.uid;
    await this.#create(EVENTS_PATH, event);
  }

  listPods(namespace: string): Promise<RestartPodSighting[]> {
    const path = apiPath`/api/v1/namespaces/${namespace}/pods`;
    return this.#cluster.api.list(
      { path, query: { labelSelector: REQUEST_LABEL } },
      (pod: V1Pod) => ({
        requestId: pod.metadata?.labels?.[REQUEST_LABEL] ?? '',
        node: pod.spec?.nodeName ?? '',
      }),
    );
  }

  /** The bot may create Events but not read them, so it asks whether it could create this one. */
  async hasRestarted({ id: requestId, node }: RestartRequest): Promise<boolean> {
    const at = new Date().toISOString();
    const event = nodeEvent({ event: 'restarted', node, requestId, at, text: '' });
    return !(await this.#create(EVENTS_PATH, event, { dryRun: 'All' }));
  }

  async #node(name: string): Promise<NodeInfo> {
    const node = await this.#cluster.nodes.get(name);
    if (!node) throw new ProblemError(unknownNode(name));
    return node;
  }

  /** With its shims. Null where the kubelet does not report the runtime's cgroup. */
  async #runtimeRss(node: NodeInfo): Promise<number | null> {
    const { memory } = await this.#cluster.sources.kubelet.survey(node, { withPods: false });
    return memory?.system.find(({ name }) => name === 'runtime')?.anonymousBytes ?? null;
  }

  /** False if it exists already. */
  async #create(path: string, body: unknown, query?: ApiRequest['query']): Promise<boolean> {
    try {
      await this.#cluster.api.bytes({ method: 'POST', path, query, body });
      return true;
    } catch (error) {
      const exists = error instanceof ApiError && error.status === 409;
      if (!exists) throw error;
      return false;
    }
  }

  #podsOn(name: string): Promise<V1Pod[]> {
    const query = { fieldSelector: `spec.nodeName=${name}` };
    return this.#cluster.api.list({ path: '/api/v1/pods', query }, (pod: V1Pod) => pod);
  }
}

function podPath(requestId: string, namespace: string): string {
  return apiPath`/api/v1/namespaces/${namespace}/pods/${restartPodName(requestId)}`;
}

function conditionOf(node: NodeInfo | null, uid: string): RestartObservation['node'] {
  if (node?.uid !== uid) return 'gone';
  if (node.leaving) return 'leaving';
  return node.ready ? 'ready' : 'not-ready';
}

function workloadsOf(pods: readonly V1Pod[]): RestartObservation['workloads'] {
  return new Map(
    pods.flatMap((pod): [string, 'ready' | 'not-ready' | 'failed'][] => {
      const { uid = '', deletionTimestamp } = pod.metadata ?? {};
      if (pod.status?.phase === 'Failed') return [[uid, 'failed']];
      if (pod.status?.phase === 'Succeeded' || deletionTimestamp) return [];
      return [[uid, isReady(pod) ? 'ready' : 'not-ready']];
    }),
  );
}
