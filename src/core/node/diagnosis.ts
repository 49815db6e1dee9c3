import type { Statement } from './account.ts';
import type { Advice } from './advice.ts';
import type { Evidence, Missing, Note } from './evidence.ts';
import type { NodeMemoryState } from './node-memory.ts';
import type { NodeProblem } from './node-problem.ts';
import type { ProfileName } from './profile.ts';
import type { Culprit, Summary, Symptom } from './symptom.ts';
import type { Component, ComponentId } from './target.ts';

export type Verdict = 'healthy' | 'suspect' | 'leak' | 'unknown';

export const SEVERITIES = ['none', 'low', 'high', 'critical'] as const;
export type Severity = (typeof SEVERITIES)[number];

/** The id of a leak that is not in the catalogue. */
export const UNCLASSIFIED = 'unclassified';

/** The answer about one component of one node, as facts. */
export interface Diagnosis {
  readonly component: Component;
  readonly cluster: string | null;
  readonly node: string | null;
  readonly observedAt: string | null;
  readonly version: string | null;
  readonly rssBytes: number | null;
  readonly verdict: Verdict;
  readonly severity: Severity;
  readonly summary: Summary;
  /** Null unless the verdict is `leak`. */
  readonly leak: Leak | null;
  readonly pods: number | null;
  /** The median RSS of the same component on other nodes with about as many pods. */
  readonly peerRssBytes: number | null;
  readonly nodeMemory: NodeMemoryState;
  /** How fast RSS grows, or without history how fast the leak itself has since the start. */
  readonly growth: Growth | null;
  readonly forecast: Forecast | null;
  readonly fix: FixProof | null;
  readonly previousLeak: PreviousLeak | null;
  /** The other components that leaked here, show no leak now, and are not shown to be fixed. */
  readonly unfixed: readonly Component[];
  /** The first version without the known leaks of this one; null if it has none with a fix. */
  readonly upgradeTo: string | null;
  /** The node's container runtime, where the component is the kubelet and its Node was read. */
  readonly runtime: RuntimeVersion | null;
  /** Most telling first: a short message shows only the first few. */
  readonly evidence: readonly Evidence[];
  /** Most important first. */
  readonly advice: readonly Advice[];
  readonly missing: readonly Missing[];
  /** What this process's latest profiles showed, now or earlier. The next verdict starts from it. */
  readonly lastProfiled: ProfileVerdict | null;
  /** Worst first. This and the next two are filled in only where the component is the kubelet. */
  readonly nodeProblems: readonly NodeProblem[];
  /** What else on the node is `leak` or `suspect`, worst first. */
  readonly others: readonly Diagnosis[];
  readonly account: Statement | null;
  /** From files only: the other nodes, processes and programs in them. */
  readonly alongside?: readonly Alongside[];
  /** From files only: which was judged, of several that may be of different processes. */
  readonly file?: string;
}

/** The gist of a verdict that is not the main one. */
export interface Alongside extends Pick<
  Diagnosis,
  'node' | 'component' | 'verdict' | 'severity' | 'rssBytes' | 'growth'
> {
  readonly file: string | null;
  readonly leakId: string | null;
  /** False for a program that has no norms. */
  readonly isJudged: boolean;
  readonly others: readonly Pick<Diagnosis, 'component' | 'verdict'>[];
}

/** A diagnosis in words. `--json` prints it as it is, so every field is public. */
export interface DiagnosisJson extends Omit<
  Diagnosis,
  | 'component'
  | 'version'
  | 'summary'
  | 'leak'
  | 'evidence'
  | 'advice'
  | 'missing'
  | 'lastProfiled'
  | 'previousLeak'
  | 'unfixed'
  | 'nodeProblems'
  | 'others'
  | 'alongside'
> {
  /** "kubelet", unless files were of another program. */
  readonly component: string;
  readonly kubeletVersion: string | null;
  readonly summary: string;
  readonly leak: LeakJson | null;
  readonly previousLeak: PreviousLeakJson | null;
  readonly unfixed: readonly Pick<OtherJson, 'component' | 'name'>[];
  /** Null unless the verdict is `suspect`. */
  readonly suspect: { readonly site: string | null } | null;
  readonly evidence: readonly Note[];
  readonly advice: readonly Note[];
  readonly missing: readonly Note[];
  readonly nodeProblems: readonly (Note & { readonly severity: Severity })[];
  readonly others: readonly OtherJson[];
  readonly alongside?: readonly AlongsideJson[];
}

export interface AlongsideJson extends Omit<Alongside, 'component' | 'isJudged' | 'others'> {
  readonly component: string;
}

export interface OtherJson extends Pick<
  DiagnosisJson,
  | 'suspect'
  | 'observedAt'
  | 'verdict'
  | 'severity'
  | 'summary'
  | 'rssBytes'
  | 'growth'
  | 'forecast'
  | 'leak'
  | 'evidence'
  | 'advice'
> {
  readonly component: ComponentId;
  readonly name: string;
  readonly version: string | null;
}

export interface LeakJson extends Omit<Leak, 'symptom' | 'component'> {
  /** A phrase for lists: "a context leaks on every pod sync". */
  readonly title: string;
}

/** Metrics cannot see what a profile does, so this stands until the next profile or a restart. */
export interface ProfileVerdict {
  readonly atMs: number;
  readonly processStartMs: number | null;
  /** Null if the profiles showed nothing wrong. */
  readonly finding: ProfileFinding | null;
  /** Whether they showed that a slight rise in the metrics belongs to no function. */
  readonly clearedRise: boolean;
  readonly fix: FixProof | null;
}

export interface ProfileFinding {
  readonly verdict: 'leak' | 'suspect';
  readonly symptom: Symptom;
  readonly culprit?: Culprit;
  /** How much has leaked. */
  readonly bytes?: number;
  /** When the growth that was measured began. Absent if it dates from the process's start. */
  readonly sinceMs?: number;
  /** Only a trend shows it, and by little more than it takes. */
  readonly isMarginal?: boolean;
}

export interface Leak {
  /** A catalogue id, or `unclassified`. */
  readonly id: string;
  readonly symptom: Symptom;
  /** The function to blame; null without a profile. */
  readonly site: string | null;
  readonly bytes: number | null;
  /** Which profile shows the site. */
  readonly profile: ProfileName | null;
  /** The upstream report. */
  readonly url: string | null;
  /** The first fixed version, where the running one is known to be affected. */
  readonly upgradeTo: string | null;
  /** Null where nobody knows. When false, `cure` says what does. */
  readonly restartHelps: boolean | null;
  readonly cure: string | null;
  /** Present when `id` is only likely: the version and the pace fit, but no profile was seen. */
  readonly unproven?: true;
  /** What leaks, unless it is the kubelet. */
  readonly component?: Component;
}

/** A leak that a restart freed, and that is not shown to be fixed. */
export interface PreviousLeak {
  readonly id: string;
  readonly leak: Leak;
  readonly endedAtMs: number;
  /** How fast RSS grew before; null if that is not known. */
  readonly bytesPerDay: number | null;
  /** When evictions could start at that rate. Null without a rate, or without the node's room. */
  readonly dueAtMs: number | null;
}

export interface PreviousLeakJson extends Pick<PreviousLeak, 'id' | 'bytesPerDay'> {
  readonly title: string;
  readonly endedAt: string;
  readonly dueAt: string | null;
}

export interface RuntimeVersion {
  readonly name: string;
  readonly version: string | null;
  readonly upgradeTo: string | null;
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

/** Whether this process has done enough pod syncs to show that it lacks the leak `id`. */
export type FixProof =
  | { readonly id: string; readonly status: 'verified'; readonly syncs: number }
  | { readonly id: string; readonly status: 'too-early'; readonly waitSeconds: number | null };
