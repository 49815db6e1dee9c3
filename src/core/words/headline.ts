import type { Diagnosis, Severity, Verdict } from '../node/diagnosis.ts';
import { hasProblem } from '../node/node-problem.ts';
import { mayLeakAgain, severityRank } from '../node/node-status.ts';
import type { Component } from '../node/target.ts';
import { problemClause } from './node-problems.ts';
import { shortPath } from './files.ts';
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
export function nodeHeadline(diagnosis: Diagnosis): Headline {
  const { nodeProblems, others, verdict, severity } = diagnosis;
  const problems = nodeProblems.slice(0, 2).map(problemClause).join(' and ');
  const other = [...others.map(verdictClause), ...diagnosis.unfixed.map(unfixedClause)].slice(0, 1);
  const own = ownClause(diagnosis, nodeProblems.length + other.length > 0);
  const verdicts = verdict === 'leak' ? [own, ...other] : [...other, own];
  const text = [problems, ...verdicts].filter(Boolean).join('; ');
  const isCriticalLeak = [diagnosis, ...others].some(
    (each) => each.verdict === 'leak' && each.severity === 'critical',
  );
  const isAlone = nodeProblems.length + others.length === 0;
  return {
    standing: standingOf(diagnosis),
    text:
      isCriticalLeak && isAlone && severity === 'critical' ? `${text}, and it is critical` : text,
  };
}

/** The headline after the name of its node, or else of its file. Files may give neither. */
export function placed({ node, file }: Pick<Diagnosis, 'node' | 'file'>, text: string): string {
  const place = node ?? (file && shortPath(file));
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

function unfixedClause(component: Component): string {
  return `${componentName(component)} leaked earlier, and is not shown to be fixed`;
}

/** Profiles can answer while the metrics hang, and clean ones do not make such a kubelet well. */
function isSilent({ missing }: Diagnosis): boolean {
  return missing.some((each) => each.kind === 'gap' && each.parts.includes('metrics'));
}

function ownClause(diagnosis: Diagnosis, isAfterOthers: boolean): string {
  const { verdict, summary, nodeProblems, rssBytes, component } = diagnosis;
  if (summary.kind === 'no-norms') return `${componentName(component)} is not judged`;
  if (summary.kind === 'inconclusive')
    return `${componentName(component)} cannot be judged from this`;
  // Its metrics hang for the runtime's sake, so nothing is known either way.
  if (hasProblem(nodeProblems, 'runtime-down') && rssBytes === null && verdict !== 'leak')
    return '';
  if (verdict === 'healthy' && isSilent(diagnosis)) {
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

function standingOf(diagnosis: Diagnosis): Standing {
  const all = [diagnosis, ...diagnosis.others];
  const worst = (severities: readonly Severity[]): number =>
    Math.max(0, ...severities.map(severityRank));
  const leaks = worst(
    all.filter(({ verdict }) => verdict === 'leak').map(({ severity }) => severity),
  );
  const problems = worst(diagnosis.nodeProblems.map(({ severity }) => severity));
  if (worst(all.map(({ severity }) => severity)) === severityRank('critical')) return 'critical';
  if (problems === severityRank('critical')) return 'critical';
  if (Math.max(leaks, problems) === severityRank('high')) return 'high';
  if (all.some(({ verdict }) => verdict === 'leak')) return 'low';
  if (mayLeakAgain(diagnosis) || all.some(({ verdict }) => verdict === 'suspect')) return 'suspect';
  if (diagnosis.verdict === 'unknown' || isSilent(diagnosis)) return 'unknown';
  return problems > 0 ? 'troubled' : 'well';
}
