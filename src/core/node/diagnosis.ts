import type { Advice } from './advice.ts';
import type { Evidence, Missing } from './evidence.ts';
import type { ProfileName } from './profile.ts';
import type { Culprit, Summary, Symptom } from './symptom.ts';
import { type Component, componentKey } from './target.ts';

export type Verdict = 'healthy' | 'suspect' | 'leak' | 'unknown';

export const SEVERITIES = ['none', 'low', 'high', 'critical'] as const;
export type Severity = (typeof SEVERITIES)[number];

/** The id of a leak that is not in the catalogue. */
export const UNCLASSIFIED = 'unclassified';

/** The verdict on one component of one node, with its reasons. */
export interface Diagnosis {
  readonly component: Component;
  /** Empty for files that name no node. */
  readonly node: string;
  /** Older than the report's for a component whose figures come from an earlier account. */
  readonly observedAt: string | null;
  readonly version: string | null;
  readonly rssBytes: number | null;
  readonly pods: number | null;
  readonly verdict: Verdict;
  readonly severity: Severity;
  readonly summary: Summary;
  /** Null unless the verdict is `leak`. */
  readonly leak: Leak | null;
  /** The median RSS of the same component on other nodes with about as many pods. */
  readonly peerRssBytes: number | null;
  /** How fast RSS grows, or without history how fast the leak itself has since the start. */
  readonly growth: Growth | null;
  readonly forecast: Forecast | null;
  /** The earliest that the forecast allows. Null too where the node's free memory is not known. */
  readonly evictionAtMs: number | null;
  readonly fix: FixProof | null;
  readonly previousLeak: PreviousLeak | null;
  /** The first version without the known leaks of this one; null if it has none with a fix. */
  readonly upgradeTo: string | null;
  /** Most telling first: a short message shows only the first few. */
  readonly evidence: readonly Evidence[];
  /** Most important first. */
  readonly advice: readonly Advice[];
  readonly missing: readonly Missing[];
  /** What this process's latest profiles showed, now or earlier. The next verdict starts from it. */
  readonly lastProfiled: ProfileVerdict | null;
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
  /** When evictions could start at that rate, with any forecast's margin. Null without the rate or the room. */
  readonly dueAtMs: number | null;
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

/** Nodes with the same cause share one alert thread and one paragraph of a digest. */
export function causeOf({ id, site, component, symptom }: Leak): string {
  if (id !== UNCLASSIFIED) return id;
  if (component) return `${id}:${componentKey(component)}`;
  if (site !== null) return `${id}:${site}`;
  return symptom.kind === 'held-streams' ? `${id}:${symptom.stream}-streams` : id;
}

export function severityRank(severity: Severity): number {
  return SEVERITIES.indexOf(severity);
}

export function worseOf(a: Severity, b: Severity): Severity {
  return severityRank(a) >= severityRank(b) ? a : b;
}
