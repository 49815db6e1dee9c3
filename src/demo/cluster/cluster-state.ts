import { randomUUID } from 'node:crypto';
import type { CoreV1Event, V1Pod } from '@kubernetes/client-node';
import { RUNTIME_NAME } from '../../core/node/node-process.ts';
import type { Clock } from '../../platform/system/clock.ts';
import { inspectionOf } from './inspection.ts';
import type { NodeSpec } from './node-spec.ts';
import { ReplayedNode } from './replayed-node.ts';

export interface Restart {
  readonly node: string;
  readonly pod: V1Pod;
  readonly atMs: number;
  /** Null while the kubelet is down. */
  backAtMs: number | null;
}

const POD_START_MS = 50;

/** What the replayed cluster holds, and what happens in it when a restart pod is created. */
export class ClusterState {
  readonly nodes = new Map<string, ReplayedNode>();
  /** Only those that were created through the API and still exist. */
  readonly pods: V1Pod[] = [];
  readonly restarts: Restart[] = [];
  readonly events: CoreV1Event[] = [];
  /** Anything else to serve, by its path. */
  readonly objects = new Map<string, object>();

  readonly #clock: Clock;
  readonly #downtimeMs: number;
  #added = 0;

  constructor(downtimeMs: number, clock: Clock) {
    this.#clock = clock;
    this.#downtimeMs = downtimeMs;
  }

  addNode(spec: NodeSpec): void {
    this.nodes.set(spec.name, new ReplayedNode(spec, this.#added++, this.#clock));
  }

  createPod(pod: V1Pod): V1Pod {
    const creationTimestamp = new Date(this.#clock.nowMs());
    Object.assign(pod.metadata ?? {}, { uid: randomUUID(), creationTimestamp });
    pod.status = { phase: 'Pending' };
    this.pods.push(pod);
    void this.#clock.sleep(POD_START_MS).then(() => this.#start(pod));
    return pod;
  }

  #start(pod: V1Pod): void {
    const node = this.nodes.get(pod.spec?.nodeName ?? '');
    // A kubelet that is not running starts no pods.
    if (node?.stoppedAtMs === null && this.pods.includes(pod)) this.runPod(pod, node);
  }

  /** Takes the kubelet down, and records that. */
  stopKubelet(pod: V1Pod, node: ReplayedNode): Restart {
    const atMs = this.#clock.nowMs();
    const restart: Restart = { node: node.spec.name, pod, atMs, backAtMs: null };
    this.restarts.push(restart);
    node.change({ failure: 'down' });
    return restart;
  }

  #restartRuntime(pod: V1Pod, node: ReplayedNode): void {
    const atMs = this.#clock.nowMs();
    this.restarts.push({ node: node.spec.name, pod, atMs, backAtMs: atMs });
    node.freeRuntime();
    succeed(pod, `${node.createdAtMs} ${atMs}\n`);
  }

  /** What a pod of the bot's does. */
  runPod(pod: V1Pod, node: ReplayedNode): void {
    if (pod.spec?.containers[0]?.name === 'inspection') return succeed(pod, inspectionOf(node));
    if (pod.spec?.containers[0]?.args?.[2] === RUNTIME_NAME) return this.#restartRuntime(pod, node);
    const { failure } = node.spec;
    const restart = this.stopKubelet(pod, node);
    void this.#clock.sleep(this.#downtimeMs).then(() => {
      node.comeBack(failure);
      restart.backAtMs = this.#clock.nowMs();
      pod.status = { phase: 'Succeeded' };
    });
  }
}

function succeed(pod: V1Pod, message: string): void {
  const status = { name: '', image: '', imageID: '', ready: false, restartCount: 0 };
  const state = { terminated: { exitCode: 0, message } };
  pod.status = { phase: 'Succeeded', containerStatuses: [{ ...status, state }] };
}
