import type { V1Node, V1Pod } from '@kubernetes/client-node';
import type { Restartable } from '../../../core/node/node-process.ts';
import type { NodeInfo } from '../../../core/node/node.ts';
import { attempt, type Problem, ProblemError, unknownNode } from '../../../core/node/problem.ts';
import type { RawSnapshot } from '../../../core/node/snapshot.ts';
import { MINUTE_MS, SECOND_MS } from '../../../core/node/units.ts';
import { apiPath } from '../../../platform/kube/api.ts';
import type { KubeCluster } from '../../../platform/kube/connect.ts';
import { deletePod, dryRun, podPath, podsPath } from '../../../platform/kube/node-pod.ts';
import type { AuditEntry } from '../../../platform/store/audit-entry.ts';
import type { RestartPodSighting } from '../rules/data-loss.ts';
import { hazard } from '../rules/hazards.ts';
import type { Preflight, RestartObservation } from '../rules/observation.ts';
import { readyPodsOf } from '../rules/pod-health.ts';
import { reportOn } from '../rules/pod-report.ts';
import { doomedPods } from '../rules/preflight/admission.ts';
import { nodeRefusal, readyFloorRefusal, underMaintenance } from '../rules/preflight/node-gates.ts';
import { runtimeDown } from '../rules/preflight/runtime-gates.ts';
import { sidecarBugRefusal } from '../rules/preflight/sidecar-bug.ts';
import {
  INSTALLATION_LABEL,
  type PodOrder,
  REQUEST_LABEL,
  restartPod,
  restartPodName,
  trialPod,
} from '../rules/restart-pod.ts';
import type { Launch, Restart } from '../rules/restart.ts';
import { lockOn } from './maintenance-locks.ts';
import { nodeEvent } from './node-event.ts';
import { healthOfPods, podsOn } from './pod-health.ts';
import { certainWarning, unchecked, warningsFor } from './restart-warnings.ts';

/**
 * Why a node gets a pre-flight. A `preview` only reads. A `request` also has the API server try the
 * restart pod in a dry run. A `launch` does that too, on a fresh list of nodes. A `turn` is one
 * of many launches, which share a list of the cluster's nodes.
 */
export type Purpose = 'preview' | 'request' | 'launch' | 'turn';

const NODE_LIST_MAX_AGE_MS: Readonly<Record<Purpose, number>> = {
  preview: 10 * MINUTE_MS,
  request: MINUTE_MS,
  launch: SECOND_MS,
  // The control plane itself takes longer than this to notice that a node is gone.
  turn: 30 * SECOND_MS,
};

const EVENTS_PATH = '/api/v1/namespaces/default/events';

/** A cluster, as restarts see it and act on it. */
export class RestartCluster {
  /** How far behind the kubelet a reading can be. */
  readonly lagMs: number;
  readonly #cluster: KubeCluster;

  constructor(cluster: KubeCluster) {
    this.lagMs = cluster.source.lagMs;
    this.#cluster = cluster;
  }

  /** Runs the gates that need the cluster, and the pre-flight. Throws the reason not to restart. */
  async preflight(name: string, purpose: Purpose, component?: Restartable): Promise<Preflight> {
    const { api, nodes, source, config } = this.#cluster;
    const node = await this.#node(name);
    const refusal =
      nodeRefusal(node, config, component) ??
      readyFloorRefusal(await nodes.recent(NODE_LIST_MAX_AGE_MS[purpose]), config);
    if (refusal) throw new ProblemError(refusal);
    const [{ processStartMs, rssBytes }, pods, lock] = await Promise.all([
      source.reading(node),
      podsOn(api, name),
      attempt(lockOn(api, name, Date.now())),
      purpose === 'preview' ? null : dryRun(api, trialPod(name, config, component)),
    ]);
    if (lock.ok && lock.value) throw new ProblemError(underMaintenance(lock.value));
    const unread = lock.ok ? [] : [unchecked('the locks of kured and medik8s', lock.problem)];
    if (processStartMs === null) {
      throw new ProblemError({
        code: 'no-start-time',
        cause: "The kubelet's start time is not known, so a restart could not be proven.",
        next: 'Make sure that its metric `process_start_time_seconds` is not dropped.',
      });
    }
    const found = {
      kubelet: { node: name, uid: node.uid, processStartMs },
      readyPods: readyPodsOf(pods),
    };
    // The hazards are all those of a kubelet that starts and admits its pods anew.
    if (component === 'runtime') {
      return { ...found, rssBytes: await this.#runtimeRss(node), doomed: [], warnings: unread };
    }
    const sidecarBug = sidecarBugRefusal(node, pods);
    if (sidecarBug) throw new ProblemError(sidecarBug);
    const warnings = [...(await warningsFor(this.#cluster, node, pods)), ...unread];
    return { ...found, rssBytes, doomed: doomedPods(node, pods), warnings };
  }

  /**
   * The nodes that a gate refuses, by a list of the nodes alone. Throws if every restart is refused.
   * `isUnattended` also refuses the nodes whose pre-flight is sure to have a warning.
   */
  async screen(
    names: readonly string[],
    component: Restartable,
    isUnattended = false,
  ): Promise<Map<string, Problem>> {
    const { nodes, config } = this.#cluster;
    const all = await nodes.recent(NODE_LIST_MAX_AGE_MS.launch);
    const refusal = readyFloorRefusal(all, config);
    if (refusal) throw new ProblemError(refusal);
    const byName = new Map(all.map((node) => [node.name, node]));
    const refusals = names.flatMap((name): [string, Problem][] => {
      const node = byName.get(name);
      if (!node) return [[name, unknownNode(name)]];
      const warning = isUnattended && component === 'kubelet' && certainWarning(node, config);
      const problem = nodeRefusal(node, config, component) ?? (warning && hazard(warning));
      return problem ? [[name, problem]] : [];
    });
    return new Map(refusals);
  }

  /** Why a node whose runtime is down is not restarted, with what to do instead. */
  async runtimeDown(name: string): Promise<Problem> {
    return runtimeDown(await this.#node(name));
  }

  /** Null where the kubelet serves no heap profile. */
  async takeProfiles(name: string): Promise<RawSnapshot | null> {
    const node = await this.#cluster.nodes.get(name);
    // Profiling may be off, which is no reason to leave a kubelet leaking.
    const raw = node && (await this.#cluster.source.measure(node)).raw;
    return raw?.heap ? raw : null;
  }

  /** Whether a label selector picks the node now. */
  async isSelected(name: string, labelSelector: string): Promise<boolean> {
    const query = { labelSelector, fieldSelector: `metadata.name=${name}` };
    const nameOf = ({ metadata }: V1Node): string | undefined => metadata?.name;
    return (await this.#cluster.api.list({ path: '/api/v1/nodes', query }, nameOf)).includes(name);
  }

  /** Tries once, so that the caller can look for a stop before each try. Safe to repeat. */
  async createPod(order: PodOrder, namespace: string): Promise<void> {
    const body = restartPod(order, { ...this.#cluster.config, RESTART_NAMESPACE: namespace });
    await this.#cluster.api.create({ path: podsPath(namespace), body, isTriedOnce: true });
  }

  deletePod(requestId: string, namespace: string): Promise<void> {
    return deletePod(this.#cluster.api, namespace, restartPodName(requestId));
  }

  /** Never fails: what could not be seen is null. */
  async observe(
    { id, node: name, uid, state, component }: Restart,
    launch: Launch,
  ): Promise<RestartObservation> {
    const { api, nodes, source } = this.#cluster;
    const node = await nodes.get(name).catch(() => undefined);
    const leasePath = apiPath`/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/${name}`;
    const verifying = state.kind === 'verifying';
    const orNull = <T>(work: Promise<T>): Promise<T | null> => work.catch(() => null);
    const path = podPath(launch.namespace, restartPodName(id));
    const [reading, runtimeRssBytes, pod, lease, workloads] = await Promise.all([
      node ? orNull(source.reading(node)) : null,
      node && verifying && component === 'runtime' ? this.#runtimeRss(node) : null,
      orNull(api.find<V1Pod>({ path }).then((found) => reportOn(found, component))),
      verifying ? orNull(api.json<{ spec?: { renewTime?: string } }>({ path: leasePath })) : null,
      verifying ? orNull(healthOfPods(api, name, launch.readyPods)) : null,
    ]);
    return {
      node: node === undefined ? null : conditionOf(node, uid),
      reading,
      runtimeRssBytes,
      pod,
      leaseRenewedAtMs: Date.parse(lease?.spec?.renewTime ?? '') || null,
      workloads,
    };
  }

  /** Shows the entry as an Event on the Node, if it is of that kind. Safe to repeat. */
  async recordEvent(entry: AuditEntry): Promise<void> {
    const event = nodeEvent(entry);
    if (!event) return;
    event.involvedObject.uid = (await this.#cluster.nodes.get(entry.node ?? ''))?.uid;
    await this.#cluster.api.create({ path: EVENTS_PATH, body: event });
  }

  /** The restart pods that exist, without those of any other bot. */
  listPods(namespace: string, installation: string): Promise<RestartPodSighting[]> {
    const path = podsPath(namespace);
    return this.#cluster.api.list(
      { path, query: { labelSelector: `${INSTALLATION_LABEL}=${installation}` } },
      (pod: V1Pod) => ({
        requestId: pod.metadata?.labels?.[REQUEST_LABEL] ?? '',
        node: pod.spec?.nodeName ?? '',
      }),
    );
  }

  /** Whether the Event of its success exists. The bot may not read Events, so it tries to create it. */
  async hasRestarted({ id: requestId, node }: Pick<Restart, 'id' | 'node'>): Promise<boolean> {
    const at = new Date().toISOString();
    const body = nodeEvent({ event: 'restarted', node, requestId, at, text: '' });
    return !(await this.#cluster.api.create({ path: EVENTS_PATH, body, query: { dryRun: 'All' } }));
  }

  async #node(name: string): Promise<NodeInfo> {
    const node = await this.#cluster.nodes.get(name);
    if (!node) throw new ProblemError(unknownNode(name));
    return node;
  }

  /** With its shims. Null where the kubelet does not report the runtime's cgroup. */
  async #runtimeRss(node: NodeInfo): Promise<number | null> {
    const { memory } = await this.#cluster.source.survey(node, 'account');
    return memory?.system.find(({ name }) => name === 'runtime')?.anonymousBytes ?? null;
  }
}

function conditionOf(node: NodeInfo | null, uid: string): RestartObservation['node'] {
  if (node?.uid !== uid) return 'gone';
  if (node.leaving) return 'leaving';
  return node.ready ? 'ready' : 'not-ready';
}
