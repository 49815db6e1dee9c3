// How lists order and count nodes.
import { maxBy } from 'es-toolkit/array';
import { type Severity, severityRank, type Verdict, VERDICTS, worseOf } from './diagnosis.ts';
import { hasProblem } from './node-problem.ts';
import { type ComponentBrief, isWell, kubeletOf, type NodeBrief } from './report.ts';
import { SECOND_MS } from './units.ts';

const NEVER = Number.MAX_SAFE_INTEGER;

export function worstFirst(a: ComponentBrief, b: ComponentBrief): number {
  return (
    VERDICTS.indexOf(a.verdict) - VERDICTS.indexOf(b.verdict) ||
    severityRank(b.severity) - severityRank(a.severity) ||
    (a.evictionAtMs ?? NEVER) - (b.evictionAtMs ?? NEVER) ||
    (b.leak?.bytes ?? 0) - (a.leak?.bytes ?? 0) ||
    (b.rssBytes ?? 0) - (a.rssBytes ?? 0) ||
    (a.node < b.node ? -1 : 1)
  );
}

/** For lists of whole nodes: a problem that is there now comes before any leak. */
export function troubledFirst(a: NodeBrief, b: NodeBrief): number {
  const trouble = ({ problems }: NodeBrief): number => {
    const worst = problems[0]?.severity ?? 'none';
    return worst === 'low' ? 0 : severityRank(worst);
  };
  const worstPart = ({ components }: NodeBrief): ComponentBrief =>
    components.reduce((worst, each) => (worstFirst(each, worst) < 0 ? each : worst));
  return (
    trouble(b) - trouble(a) ||
    Number(isWell(a)) - Number(isWell(b)) ||
    worstFirst(worstPart(a), worstPart(b))
  );
}

export type VerdictCounts = Readonly<Record<Verdict, number>>;

/** By the verdicts on their kubelets. */
export function countVerdicts(nodes: readonly NodeBrief[]): VerdictCounts {
  const counts = { healthy: 0, suspect: 0, leak: 0, unknown: 0 };
  for (const node of nodes) counts[kubeletOf(node).verdict]++;
  return counts;
}

/** The worst of a node's components and problems. */
export function severityOf({ components, problems }: NodeBrief): Severity {
  return [...components, ...problems].map(({ severity }) => severity).reduce(worseOf);
}

/** What someone who is woken needs before they unlock their phone. */
export interface Urgency {
  readonly severity: Severity;
  /** The worst node, and how many more there are. */
  readonly node: string;
  readonly more: number;
  /** Until pods are evicted there. Null without a forecast. */
  readonly leftMs: number | null;
}

/** The earliest that any forecast allows. */
export function evictionAtMsOf({ components, problems, observedAt }: NodeBrief): number | null {
  const times = [
    ...components.flatMap(({ evictionAtMs }) => evictionAtMs ?? []),
    ...problems.flatMap((each) =>
      'growth' in each && each.growth
        ? Date.parse(observedAt ?? '') + each.growth.earliestSeconds * SECOND_MS
        : [],
    ),
  ];
  return times.length > 0 ? Math.min(...times) : null;
}

/** Null for no nodes. */
export function urgencyOf(nodes: readonly NodeBrief[], nowMs: number): Urgency | null {
  // Lists put a node's problems before any leak, though the leak may be the one that is critical.
  const worst = maxBy(nodes.toSorted(troubledFirst), (node) => severityRank(severityOf(node)));
  if (!worst) return null;
  const atMs = evictionAtMsOf(worst);
  const forecastMs = atMs && atMs - nowMs;
  return {
    severity: severityOf(worst),
    node: worst.node,
    more: nodes.length - 1,
    leftMs: hasProblem(worst.problems, 'memory-pressure') ? 0 : forecastMs,
  };
}
