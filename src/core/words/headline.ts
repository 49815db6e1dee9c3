import type { Diagnosis, Verdict } from '../node/diagnosis.ts';
import { hasProblem } from '../node/node-problem.ts';
import {
  gaveNoMetrics,
  isUnwell,
  kubeletOf,
  mayLeakAgain,
  type NodeReport,
  othersOf,
  unfixedOf,
} from '../node/report.ts';
import { severityOf } from '../node/worst-first.ts';
import { shortPath } from './files.ts';
import { problemClause } from './node-problems.ts';
import { capitalised, componentName } from './phrases.ts';

/** How a node stands, all things considered. Only `well` may be shown as green. */
export type Standing = 'critical' | 'high' | 'low' | 'suspect' | 'troubled' | 'unknown' | 'well';

export interface Headline {
  readonly standing: Standing;
  /** After the node's name: "containerd is leaking memory; the kubelet is fine". */
  readonly text: string;
}

const STATES: Readonly<Record<Verdict, string>> = {
  leak: 'is leaking memory',
  suspect: 'may be leaking',
  healthy: 'is healthy',
  unknown: 'could not be measured',
};

/** The node's state leads, then what leaks, then the kubelet if nothing is said against it. */
export function nodeHeadline(report: NodeReport): Headline {
  const { verdict, severity } = kubeletOf(report);
  const { problems: nodeProblems } = report;
  const others = othersOf(report);
  const problems = nodeProblems.slice(0, 2).map(problemClause).join(' and ');
  const other = [...others.map(verdictClause), ...unfixedOf(report).map(unfixedClause)].slice(0, 1);
  const own = ownClause(report, nodeProblems.length + other.length > 0);
  const verdicts = verdict === 'leak' ? [own, ...other] : [...other, own];
  const text = [problems, ...verdicts].filter(Boolean).join('; ');
  const isCriticalLeak = report.components.some(
    (each) => each.verdict === 'leak' && each.severity === 'critical',
  );
  const isAlone = nodeProblems.length + others.length === 0;
  return {
    standing: standingOf(report),
    text:
      isCriticalLeak && isAlone && severity === 'critical' ? `${text}, and it is critical` : text,
  };
}

/** The headline after the name of its node, or else of its file. Files may give neither. */
export function placed({ node, file }: Pick<NodeReport, 'node' | 'file'>, text: string): string {
  const place = node || (file && shortPath(file));
  // A program's name keeps its case.
  return place ? `${place}: ${text}` : text.replace(/^(the|a|memory) /, capitalised);
}

export function verdictClause({
  component,
  verdict,
}: Pick<Diagnosis, 'component' | 'verdict'>): string {
  if (component.id !== 'unaccounted') return `${componentName(component)} ${STATES[verdict]}`;
  return `memory outside all pods ${verdict === 'leak' ? 'keeps growing' : 'may be leaking'}`;
}

function unfixedClause({ component }: Diagnosis): string {
  return `${componentName(component)} leaked earlier, and is not shown to be fixed`;
}

function ownClause(report: NodeReport, isAfterOthers: boolean): string {
  const diagnosis = kubeletOf(report);
  const { verdict, summary, rssBytes, component } = diagnosis;
  if (summary.kind === 'no-norms') return `${componentName(component)} is not judged`;
  if (summary.kind === 'inconclusive')
    return `${componentName(component)} cannot be judged from this`;
  // Its metrics hang for the runtime's sake, so nothing is known either way.
  if (hasProblem(report.problems, 'runtime-down') && rssBytes === null && verdict !== 'leak')
    return '';
  if (verdict === 'healthy' && gaveNoMetrics(diagnosis)) {
    return `${componentName(component)} gave no metrics, though its profiles show no leak`;
  }
  if (verdict === 'healthy' && diagnosis.previousLeak) {
    return `${componentName(component)} was restarted, and its leak may come back`;
  }
  if (verdict === 'suspect' && diagnosis.severity === 'critical')
    return `${verdictClause(diagnosis)}, and it is critical`;
  if (verdict === 'healthy' && isAfterOthers) return `${componentName(component)} is fine`;
  return verdictClause(diagnosis);
}

/** The status, told apart a little further. */
function standingOf(report: NodeReport): Standing {
  const { status, components, problems } = report;
  if (status === 'ok') return 'well';
  if (status === 'unknown') return 'unknown';
  if (status === 'watch')
    return components.some(isUnwell) || mayLeakAgain(report) ? 'suspect' : 'troubled';
  if (severityOf(report) === 'critical') return 'critical';
  const certain = [...components.filter(({ verdict }) => verdict === 'leak'), ...problems];
  return certain.some(({ severity }) => severity === 'high') ? 'high' : 'low';
}
