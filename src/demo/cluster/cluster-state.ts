import { randomUUID } from 'node:crypto';
import type { CoreV1Event, V1Pod, V1PodStatus } from '@kubernetes/client-node';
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
  /** As `verb resource`. */
  readonly denied = new Set<string>();
  /** What admission control says to every new pod; null lets them in. */
  podDenial: string | null = null;
  readonly #downtimeMs: number;
  #added = 0;

  constructor(downtimeMs: number) {
    this.#downtimeMs = downtimeMs;
  }

  addNode(spec: NodeSpec): void {
    this.nodes.set(spec.name, new ReplayedNode(spec, this.#added++));
  }

  createPod(pod: V1Pod): V1Pod {
    Object.assign(pod.metadata ?? {}, { uid: randomUUID(), creationTimestamp: new Date() });
    pod.status = { phase: 'Pending' };
    this.pods.push(pod);
    setTimeout(() => this.#run(pod), POD_START_MS).unref();
    return pod;
  }

  #run(pod: V1Pod): void {
    const node = this.nodes.get(pod.spec?.nodeName ?? '');
    // A kubelet that is not running starts no pods.
    if (node?.stoppedAtMs !== null || !this.pods.includes(pod)) return;
    if (node.spec.restart === 'image-unpullable') {
      pod.status = unpullable(pod);
      return;
    }
    const restart: Restart = { node: node.spec.name, pod, atMs: Date.now(), backAtMs: null };
    this.restarts.push(restart);
    const { failure } = node.spec;
    node.change({ failure: 'down' });
    if (node.spec.restart === 'never-returns') return;
    setTimeout(() => {
      node.comeBack(failure);
      restart.backAtMs = Date.now();
      pod.status = { phase: 'Succeeded' };
    }, this.#downtimeMs).unref();
  }
}

function unpullable({ spec }: V1Pod): V1PodStatus {
  return {
    phase: 'Pending',
    containerStatuses: spec?.containers.map(({ name, image = '' }) => ({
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
