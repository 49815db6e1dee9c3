export type Verdict = 'healthy' | 'suspect' | 'leak' | 'unknown';

export const SEVERITIES = ['none', 'low', 'high', 'critical'] as const;
export type Severity = (typeof SEVERITIES)[number];

/** A sentence or two of plain text, in which backticks mark a command or a name. */
export interface Note {
  readonly code: string;
  readonly text: string;
}

/** The answer about one kubelet. `--json` prints it as it is, so every field is public. */
export interface Diagnosis {
  readonly cluster: string | null;
  readonly node: string | null;
  readonly observedAt: string | null;
  readonly kubeletVersion: string | null;
  readonly rssBytes: number | null;
  readonly verdict: Verdict;
  readonly severity: Severity;
  /** One sentence on what was found, or for `unknown` on why nothing was. */
  readonly summary: string;
  /** Null unless the verdict is `leak`. */
  readonly leak: Leak | null;
  readonly pods: number | null;
  /** The median RSS of the cluster's other kubelets with about as many pods. */
  readonly peerRssBytes: number | null;
  readonly nodeMemory: NodeMemoryState;
  /** How fast RSS grows, or without history how fast the leak itself has since the start. */
  readonly growth: Growth | null;
  readonly forecast: Forecast | null;
  readonly fix: FixProof | null;
  /** Most telling first: a short message shows only the first few. */
  readonly evidence: readonly Note[];
  /** Most important first. */
  readonly advice: readonly Note[];
  /** What the verdict had to do without. */
  readonly missing: readonly Note[];
}

export interface Leak {
  /** A catalogue id, or `unclassified`. */
  readonly id: string;
  /** A phrase for lists: "a context leaks on every pod sync". */
  readonly title: string;
  /** The function to blame; null without a profile. */
  readonly site: string | null;
  readonly bytes: number | null;
  /** Which profile shows the site. */
  readonly profile: 'heap' | 'goroutine' | null;
  /** The upstream report. */
  readonly url: string | null;
  /** The first fixed version, where this kubelet's version is known to be affected. */
  readonly upgradeTo: string | null;
  /** Null where nobody knows. When false, `cure` says what does. */
  readonly restartHelps: boolean | null;
  readonly cure: string | null;
  /** Present when `id` is only likely: the version and the pace fit, but no profile was seen. */
  readonly unproven?: true;
}

export interface NodeMemoryState {
  readonly capacityBytes: number | null;
  readonly availableBytes: number | null;
  readonly pressure: boolean | null;
  /** The few largest users other than the kubelet, largest first. */
  readonly topUsers: readonly { readonly name: string; readonly bytes: number }[];
}

export interface Growth {
  readonly of: 'rss' | 'leak';
  readonly bytesPerDay: number;
}

/** When the node reaches its own eviction threshold, counted from `observedAt`. */
export interface Forecast {
  readonly earliestSeconds: number;
  readonly latestSeconds: number;
  /** The RSS at which that happens. */
  readonly evictionRssBytes: number;
}

/** Whether this kubelet has done enough pod syncs to show that it lacks the leak `id`. */
export type FixProof =
  | { readonly id: string; readonly status: 'verified'; readonly syncs: number }
  | { readonly id: string; readonly status: 'too-early'; readonly waitSeconds: number | null };
