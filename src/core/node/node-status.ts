import {
  type Diagnosis,
  type FixProof,
  type Leak,
  type PreviousLeak,
  type RuntimeVersion,
  SEVERITIES,
  type Severity,
  UNCLASSIFIED,
  type Verdict,
} from './diagnosis.ts';
import type { NodeProblem } from './node-problem.ts';
import type { Summary } from './symptom.ts';
import type { Component } from './target.ts';
import { SECOND_MS } from './units.ts';

/** The part of a node's diagnosis that lists need, small enough to hold 5,000. */
export interface NodeStatus {
  readonly node: string;
  readonly version: string | null;
  readonly verdict: Verdict;
  readonly severity: Severity;
  /** Null for a healthy node. */
  readonly summary: Summary | null;
  readonly leak: Leak | null;
  readonly fix: FixProof | null;
  readonly rssBytes: number | null;
  readonly pods: number | null;
  readonly growthBytesPerDay: number | null;
  /** The earliest that the forecast allows. Null too where the node's free memory is not known. */
  readonly evictionAtMs: number | null;
  readonly previousLeak: PreviousLeak | null;
  readonly unfixed: readonly Component[];
  readonly upgradeTo: string | null;
  readonly runtime: RuntimeVersion | null;
  readonly problems: readonly NodeProblem[];
  /** What else on the node is `leak` or `suspect`, worst first. */
  readonly others: readonly OtherStatus[];
}

export interface OtherStatus extends NodeStatus {
  readonly component: Component;
}

export function toNodeStatus(diagnosis: Diagnosis, atMs: number): NodeStatus {
  const { version, verdict, severity, leak, fix, rssBytes, pods, forecast } = diagnosis;
  return {
    node: diagnosis.node ?? '',
    version,
    verdict,
    severity,
    summary: verdict === 'healthy' ? null : diagnosis.summary,
    leak,
    fix,
    rssBytes,
    pods,
    growthBytesPerDay: diagnosis.growth?.bytesPerDay ?? null,
    evictionAtMs:
      forecast && diagnosis.nodeMemory.availableBytes !== null
        ? Math.round(atMs + forecast.earliestSeconds * SECOND_MS)
        : null,
    previousLeak: diagnosis.previousLeak,
    unfixed: diagnosis.unfixed,
    upgradeTo: diagnosis.upgradeTo,
    runtime: diagnosis.runtime,
    problems: diagnosis.nodeProblems,
    others: diagnosis.others.map((other) => ({
      ...toNodeStatus(other, Date.parse(other.observedAt ?? '') || atMs),
      component: other.component,
    })),
  };
}

/** Whether there is nothing at all to say against the node: only then is it shown as green. */
export function isWell(status: NodeStatus): boolean {
  const { verdict, problems, others } = status;
  return verdict === 'healthy' && !mayLeakAgain(status) && problems.length + others.length === 0;
}

export function mayLeakAgain({
  previousLeak,
  unfixed,
}: Pick<NodeStatus, 'previousLeak' | 'unfixed'>): boolean {
  return previousLeak !== null || unfixed.length > 0;
}

/** Nodes with the same cause share one alert thread and one paragraph of a digest. */
export function causeOf({ id, site, component, symptom }: Leak): string {
  if (id !== UNCLASSIFIED) return id;
  if (component) return `${id}:${componentKey(component)}`;
  if (site !== null) return `${id}:${site}`;
  return symptom.kind === 'held-streams' ? `${id}:${symptom.stream}-streams` : id;
}

/** What a component has in common with its like on other nodes. */
export function componentKey({ id, family }: Component): string {
  return family === undefined ? id : `${id}:${family}`;
}

export function severityRank(severity: Severity): number {
  return SEVERITIES.indexOf(severity);
}

export function worseOf(a: Severity, b: Severity): Severity {
  return severityRank(a) >= severityRank(b) ? a : b;
}

const VERDICT_ORDER: readonly Verdict[] = ['leak', 'suspect', 'unknown', 'healthy'];
const NEVER = Number.MAX_SAFE_INTEGER;

export function worstFirst(a: NodeStatus, b: NodeStatus): number {
  return (
    VERDICT_ORDER.indexOf(a.verdict) - VERDICT_ORDER.indexOf(b.verdict) ||
    severityRank(b.severity) - severityRank(a.severity) ||
    (a.evictionAtMs ?? NEVER) - (b.evictionAtMs ?? NEVER) ||
    (b.leak?.bytes ?? 0) - (a.leak?.bytes ?? 0) ||
    (b.rssBytes ?? 0) - (a.rssBytes ?? 0) ||
    (a.node < b.node ? -1 : 1)
  );
}

/** For lists of whole nodes: trouble that is there now comes before any leak. */
export function troubledFirst(a: NodeStatus, b: NodeStatus): number {
  const trouble = ({ problems }: NodeStatus): number => {
    const worst = problems[0]?.severity ?? 'none';
    return worst === 'low' ? 0 : severityRank(worst);
  };
  const worstPart = (status: NodeStatus): NodeStatus => {
    const [other] = status.others;
    return other && worstFirst(other, status) < 0 ? other : status;
  };
  return (
    trouble(b) - trouble(a) ||
    Number(isWell(a)) - Number(isWell(b)) ||
    worstFirst(worstPart(a), worstPart(b))
  );
}

export type VerdictCounts = Readonly<Record<Verdict, number>>;

export function countVerdicts(statuses: readonly NodeStatus[]): VerdictCounts {
  const counts = { healthy: 0, suspect: 0, leak: 0, unknown: 0 };
  for (const { verdict } of statuses) counts[verdict]++;
  return counts;
}
