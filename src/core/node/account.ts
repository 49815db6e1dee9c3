/** The parts that a node's memory is divided into, in the order in which they are stored. */
export const ACCOUNT_PARTS = ['kubelet', 'runtime', 'systemPods', 'workloads', 'rest'] as const;
export type AccountPart = (typeof ACCOUNT_PARTS)[number];

/** Where a node's memory was at one moment. */
export interface Account {
  readonly atMs: number;
  readonly availableBytes: number | null;
  /** How many pods there were. */
  readonly pods: number;
  /** Working sets. Null for a part that the source does not report, which is then in `rest`. */
  readonly bytes: Readonly<Record<AccountPart, number | null>>;
  /** Anonymous memory shows a leak better than a working set, which has some cache in it. */
  readonly runtimeAnonymousBytes: number | null;
  readonly restAnonymousBytes: number | null;
  /** The system pods that are judged, largest first. */
  readonly agents: readonly Agent[];
}

/** A pod that runs on each node for the cluster's sake, such as kube-proxy or a CNI's agent. */
export interface Agent {
  /** `namespace/name`. */
  readonly name: string;
  readonly startMs: number | null;
  /** Its anonymous memory, or where that is not reported its working set. */
  readonly bytes: number;
}

/** The latest account beside an earlier one. `--json` prints it as it is. */
export interface Statement {
  readonly observedAt: string;
  readonly usedBytes: number;
  /** How far back the changes reach; null where there is no earlier account. */
  readonly changeSeconds: number | null;
  /** Largest first, with what is not accounted for last. */
  readonly parts: readonly StatementPart[];
  /** How the rest divides; null where the figures do not say. */
  readonly rest: { readonly anonymousBytes: number; readonly cacheBytes: number } | null;
}

export interface StatementPart {
  readonly part: AccountPart;
  readonly bytes: number;
  readonly changeBytes: number | null;
}
