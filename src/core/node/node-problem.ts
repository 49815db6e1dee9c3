/** Something that is wrong with a node, whatever the verdict on its kubelet. The codes are public. */
export type NodeProblem = { readonly severity: 'low' | 'high' | 'critical' } & (
  | {
      readonly code: 'runtime-down';
      readonly runtime: string | null;
      /** False where the Node is still Ready, and only the kubelet's stuck calls show it. */
      readonly isReported: boolean;
    }
  | { readonly code: 'not-ready'; readonly reason: string | null; readonly forMs: number | null }
  | { readonly code: 'memory-pressure'; readonly holder: Holder | null }
  | { readonly code: 'disk-pressure' | 'pid-pressure' }
  | {
      readonly code: 'pods-evicted';
      readonly count: number;
      /** The first few, where their names are known. */
      readonly pods: readonly string[];
      /** The count is of the kubelet's whole life, since no earlier reading dates it. */
      readonly isUndated?: boolean;
    }
  | {
      readonly code: 'oom-killed';
      /** `unclear` is a pod with a limit on a node that is short of memory too. */
      readonly cause: 'own-limit' | 'node' | 'unclear';
      /** The latest to be killed, of `count` pods. */
      readonly pod: string;
      readonly count: number;
      readonly limitBytes: number | null;
      readonly restarts: number;
    }
);

export type NodeProblemCode = NodeProblem['code'];

/** Who has the most of a node's memory. */
export interface Holder {
  /** `pod` is one that has most of what all pods have, and `pods` are all of them. */
  readonly part: 'kubelet' | 'runtime' | 'pod' | 'pods' | 'rest';
  /** The largest pod's `namespace/name`. */
  readonly name: string | null;
  readonly bytes: number;
}

export function hasProblem(problems: readonly NodeProblem[], code: NodeProblemCode): boolean {
  return problems.some((problem) => problem.code === code);
}
