import type { Diagnosis, Verdict } from '../node/diagnosis.ts';
import { hasProblem } from '../node/node-problem.ts';
import {
  blamedOf,
  type ComponentBrief,
  gaveNoMetrics,
  isUnwell,
  isWell,
  kubeletOf,
  mayLeakAgain,
  type NodeBrief,
  type NodeReport,
  othersOf,
  unfixedOf,
} from '../node/report.ts';
import { truncate } from '../node/units.ts';
import { severityOf } from '../node/worst-first.ts';
import { fileClause, shortPath } from './files.ts';
import { shortageClause } from './node-cause.ts';
import { problemClauses } from './node-problems.ts';
import { capitalised, componentName } from './phrases.ts';

/** A node's status, told apart a little further by how soon it hurts. Only `ok` is green. */
export const MARKS = {
  critical: '🚨',
  high: '🔴',
  low: '🟠',
  watch: '🟡',
  lesserProblem: '⚠️',
  unknown: '❓',
  ok: '🟢',
} as const;

const STATES: Readonly<Record<Verdict, string>> = {
  leak: 'is leaking memory',
  suspect: 'may be leaking',
  healthy: 'is healthy',
  unknown: 'could not be measured',
};

/** The first line of whatever is said of a node. The words carry the verdict, and the mark repeats it. */
export function headline(node: NodeBrief): string {
  return `${markOf(node)} ${headlineText(node)}`;
}

export function markOf(node: NodeBrief): string {
  const { status, components, problems } = node;
  if (status === 'ok' || status === 'unknown') return MARKS[status];
  if (status === 'watch')
    return components.some(isUnwell) || mayLeakAgain(node) ? MARKS.watch : MARKS.lesserProblem;
  if (severityOf(node) === 'critical') return MARKS.critical;
  const certain = [...components.filter(({ verdict }) => verdict === 'leak'), ...problems];
  return certain.some(({ severity }) => severity === 'high') ? MARKS.high : MARKS.low;
}

/** After the node's name: its problems and their cause, then what else leaks. */
export function headlineText(node: NodeBrief & Pick<NodeReport, 'file'>): string {
  const kubelet = kubeletOf(node);
  const { verdict, severity } = kubelet;
  const problems = problemClauses(node).slice(0, 2).join(' and ');
  const isExplained = shortageClause(node) !== null;
  const said = isExplained ? blamedOf(node) : undefined;
  const others = othersOf(node).filter((each) => each !== said);
  const other = [
    ...others.map((each) => verdictClause(each) + unitClause(node, each)),
    ...unfixedOf(node).map(unfixedClause),
  ][0];
  // Where the cause is named, nobody needs to hear that the kubelet is fine.
  const isMoot = isExplained && (kubelet === said || !isInQuestion(kubelet));
  const own = isMoot ? '' : ownClause(node, problems !== '' || other !== undefined);
  const verdicts = verdict === 'leak' ? [own, other] : [other, own];
  const isAlone = node.problems.length + othersOf(node).length === 0;
  const urgency =
    verdict === 'leak' && severity === 'critical' && isAlone ? ', and it is critical' : '';
  const text = [problems, ...verdicts].filter(Boolean).join('; ') + urgency;
  // Files may name neither a node nor a path. A program's name keeps its case.
  const place = node.node || (node.file && shortPath(node.file));
  return place
    ? `${place}: ${text}`
    : text.replace(/^(the|a|memory|many|no|process) /, capitalised);
}

/** Whether the kubelet is healthy on a node that is not well, where "no sign of a leak" would mislead. */
export function isBystander(node: NodeBrief): boolean {
  return kubeletOf(node).verdict === 'healthy' && !isWell(node);
}

export function verdictClause({
  component,
  verdict,
}: Pick<Diagnosis, 'component' | 'verdict'>): string {
  if (component.id !== 'unaccounted') return `${componentName(component)} ${STATES[verdict]}`;
  return `memory outside all pods ${verdict === 'leak' ? 'keeps growing' : 'may be leaking'}`;
}

/** What an inspection found, where no shortage has named it already. */
function unitClause(node: NodeBrief, { component }: ComponentBrief): string {
  const unit = node.cause?.kind === 'host' && node.cause.name;
  const isNews = unit && component.id === 'unaccounted' && shortageClause(node) === null;
  return isNews ? `, and ${truncate(unit, 80)} is the largest there` : '';
}

export function unfixedClause({ component }: ComponentBrief): string {
  return `${componentName(component)} leaked earlier, and is not shown to be fixed`;
}

function ownClause(report: NodeBrief, isAfterOthers: boolean): string {
  const diagnosis = kubeletOf(report);
  const { verdict, rssBytes, component } = diagnosis;
  const ofFiles = fileClause(diagnosis, isAfterOthers);
  if (ofFiles !== null) return ofFiles;
  // Its metrics hang for the runtime's sake, so nothing is known either way.
  if (hasProblem(report.problems, 'runtime-down') && rssBytes === null && verdict !== 'leak')
    return '';
  if (verdict === 'healthy' && isSilent(report)) {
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

/** A brief keeps no gaps, but only silent metrics make the node of a healthy kubelet `unknown`. */
function isSilent(node: NodeBrief | NodeReport): boolean {
  return 'memory' in node ? gaveNoMetrics(kubeletOf(node)) : node.status === 'unknown';
}

export function isInQuestion(component: ComponentBrief): boolean {
  return isUnwell(component) || component.previousLeak !== null;
}
