import * as z from 'zod';
import type { PodFacts } from './pod-facts.ts';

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
  readonly kubeletAnonymousBytes?: number;
  /** Of the whole node. So is `tmpfsBytes`, which only a closer look gives. */
  readonly anonymousBytes?: number;
  readonly tmpfsBytes?: number;
  /** All pods together have a limit too, and are evicted at that as at the node's. */
  readonly podsAvailableBytes?: number;
  readonly requestedBytes?: number;
  /** The pods that are judged, such as kube-proxy, by their anonymous memory where that is reported. */
  readonly agents: readonly PodUse[];
  /** The largest pods of any kind, by their working sets. Both lists are largest first. */
  readonly largest?: readonly PodUse[];
}

export interface PodUse {
  /** `namespace/name`. */
  readonly name: string;
  readonly startMs: number | null;
  readonly bytes: number;
  readonly facts?: PodFacts;
}

const StatementPartSchema = z.object({
  part: z.enum(ACCOUNT_PARTS),
  bytes: z.number(),
  changeBytes: z.number().nullable(),
});

/** The latest account beside an earlier one. `--json` prints it as it is. */
export const StatementSchema = z.object({
  observedAt: z.string(),
  usedBytes: z.number(),
  /** How far back the changes reach; null where there is no earlier account. */
  changeSeconds: z.number().nullable(),
  /** Largest first, with what is not accounted for last. */
  parts: z.array(StatementPartSchema).readonly(),
  /** How the rest divides; null where the figures do not say. */
  rest: z.object({ anonymousBytes: z.number(), cacheBytes: z.number() }).nullable(),
});
export type Statement = Readonly<z.infer<typeof StatementSchema>>;
