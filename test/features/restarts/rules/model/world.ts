import { ProblemError } from '../../../../../src/core/node/problem.ts';
import type { RestartCluster } from '../../../../../src/features/restarts/kube/restart-cluster.ts';
import type { WitnessLeases } from '../../../../../src/features/restarts/kube/witness-leases.ts';
import type { Warning } from '../../../../../src/features/restarts/rules/hazards.ts';
import type { PodReport } from '../../../../../src/features/restarts/rules/observation.ts';
import type { PodOrder } from '../../../../../src/features/restarts/rules/restart-pod.ts';
import type { WitnessLease } from '../../../../../src/features/restarts/rules/witness.ts';
import type { Store } from '../../../../../src/platform/store/store.ts';
import type { Life, Scheduler } from './scheduler.ts';

export const NODES = ['a', 'b', 'c'];
export const MANY_NODES = [...NODES, 'd', 'e'];
export const SKEW_MS = 30_000;

const API_ERROR = new ProblemError({ code: 'api-error', cause: '', next: '' });

interface Pod {
  readonly order: PodOrder;
  runsAtMs: number;
  exists: boolean;
  report: PodReport;
}

/** A store and a cluster whose pods run late, twice, after their deletion, or never. */
export class World {
  readonly values = new Map<string, string>();
  readonly trail = new Set<string>();
  readonly pods: Pod[] = [];
  readonly restarts: { id: string; node: string; ofStartMs: number }[] = [];
  readonly nodes;
  lease: WitnessLease | null = null;
  onInspect: (node: string) => void = () => undefined;
  onCreate: (order: PodOrder) => void = () => undefined;
  onSwap: (key: string, next: string) => void = () => undefined;
  /** How long a restarted kubelet may stay down. */
  downtimesMs = [2000, 2000, 2000, 40_000, 600_000];
  /** How long a pod may take to start. */
  delaysMs = [0, 1000, 1000, 1000, 130_000, 200_000, Infinity];
  /** The share of calls that the API server answers with a 500. */
  apiErrorRate = 0;
  /** While this is set, the API server answers every new pod with a 503. */
  refusesPods = false;
  /** For the test of the test. */
  hasAtomicSwap = true;
  readonly #time: Scheduler;
  readonly #name: string;

  constructor(time: Scheduler, name = 'first') {
    this.#name = name;
    this.#time = time;
    const node = () => ({
      uid: name,
      pool: 'a',
      warnings: [] as Warning[],
      startMs: time.nowMs - 3_600_000,
      upAtMs: 0,
      behindMs: time.random() * SKEW_MS,
      markers: new Set<string>(),
      disturbed: false,
    });
    this.nodes = new Map(MANY_NODES.map((name) => [name, node()]));
  }

  /** Whether the script on the host would restart the kubelet if it ran now. */
  couldFire({ nodeName, requestId, deadlineMs, startedByMs }: PodOrder) {
    const node = this.nodes.get(nodeName)!;
    const isInTime = this.#time.nowMs - node.behindMs < deadlineMs;
    return isInTime && node.startMs <= startedByMs && !node.markers.has(requestId);
  }

  tick() {
    const time = this.#time;
    for (const pod of this.pods.filter(({ runsAtMs }) => runsAtMs <= time.nowMs)) {
      const node = this.nodes.get(pod.order.nodeName)!;
      pod.runsAtMs = time.nowMs + time.pick([20_000, Infinity, Infinity]);
      if (this.couldFire(pod.order)) {
        const { requestId: id, nodeName } = pod.order;
        this.restarts.push({ id, node: nodeName, ofStartMs: node.startMs });
        node.markers.add(id);
        if (pod.order.component === 'runtime') {
          pod.report = { kind: 'ran', newStartMs: time.nowMs };
          continue;
        }
        node.upAtMs = time.nowMs + time.pick(this.downtimesMs);
        node.startMs = time.nowMs;
        pod.report = { kind: time.pick(['ran', 'pending'] as const) };
      } else if (!node.markers.has(pod.order.requestId)) {
        pod.report = { kind: 'blocked', reason: 'a guard stopped it' };
      }
    }
  }

  /** Someone else restarts a kubelet, or replaces its node. */
  disturb(name: string, replace: boolean) {
    const node = this.nodes.get(name)!;
    // No kubelet starts twice within the drift that start times are allowed.
    if (this.#time.nowMs - node.startMs < 5000) return;
    Object.assign(node, { startMs: this.#time.nowMs, disturbed: true });
    if (replace) node.uid = `since-${this.#time.nowMs}`;
  }

  store(life: Life) {
    const call = <T>(effect: () => T) => this.#time.call(life, effect);
    return {
      get: (key) => call(() => this.values.get(key) ?? null),
      swap: (key, expected, next) =>
        call(() => {
          if (this.hasAtomicSwap && (this.values.get(key) ?? null) !== expected) return false;
          this.values.set(key, next!);
          this.onSwap(key, next!);
          return true;
        }),
      set: (key, value) => call(() => void this.values.set(key, value)),
      delete: (key) => call(() => void this.values.delete(key)),
      append: (_log, _atMs, entry) => call(() => void this.trail.add(entry)),
    } as Store;
  }

  #askApi<T>(life: Life, effect: () => T) {
    return this.#time.call(life, () => {
      if (this.apiErrorRate > 0 && this.#time.random() < this.apiErrorRate) throw API_ERROR;
      return effect();
    });
  }

  leases(life: Life): WitnessLeases {
    return {
      read: () => this.#askApi(life, () => this.lease),
      write: (_, testimony, last) =>
        this.#askApi(life, () => {
          if (this.lease !== last) return null;
          return (this.lease = { uid: this.#name, version: testimony.mark, testimony });
        }),
    };
  }

  site(life: Life): RestartCluster {
    const time = this.#time;
    const call = <T>(effect: () => T) => this.#askApi(life, effect);
    const podOf = (id: string) => this.pods.find((pod) => pod.exists && pod.order.requestId === id);
    const blind = { node: null, reading: null, pod: null, leaseRenewedAtMs: null, workloads: null };
    return {
      lagMs: 0,
      preflight: (node) =>
        call(() => {
          const { uid, startMs, upAtMs, warnings } = this.nodes.get(node)!;
          this.onInspect(node);
          if (time.nowMs < upAtMs) throw new ProblemError({ code: 'down', cause: '', next: '' });
          const subject = { node, uid, processStartMs: startMs };
          return { kubelet: subject, rssBytes: 1e9, readyPods: [], doomed: [], warnings };
        }),
      isSelected: (node, selector) => call(() => selector === `pool=${this.nodes.get(node)!.pool}`),
      takeProfiles: () => call(() => ({})),
      createPod: (order) =>
        call(() => {
          if (this.refusesPods) throw API_ERROR;
          if (podOf(order.requestId)) return;
          this.onCreate(order);
          const runsAtMs = time.nowMs + time.pick(this.delaysMs);
          this.pods.push({ order, runsAtMs, exists: true, report: { kind: 'pending' } });
        }),
      deletePod: (id) => call(() => void Object.assign(podOf(id) ?? {}, { exists: false })),
      listPods: () =>
        call(() =>
          this.pods
            .filter(({ exists }) => exists)
            .map(({ order }) => ({ requestId: order.requestId, node: order.nodeName })),
        ),
      hasRestarted: () => Promise.resolve(false),
      observe: (request) =>
        call(() => {
          const { uid, startMs, upAtMs } = this.nodes.get(request.node)!;
          const isUp = time.nowMs >= upAtMs;
          return {
            node: uid === request.uid ? ('ready' as const) : ('gone' as const),
            reading: isUp
              ? { atMs: time.nowMs + time.jumpMs, processStartMs: startMs, rssBytes: 1e8 }
              : null,
            pod: podOf(request.id)?.report ?? { kind: 'absent' as const },
            leaseRenewedAtMs: isUp ? time.nowMs : null,
            workloads: new Map(),
          };
        }).catch(() => blind),
      recordEvent: () => Promise.resolve(),
    };
  }
}
