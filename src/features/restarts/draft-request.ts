import { randomBytes } from 'node:crypto';
import { causeOf, type Diagnosis } from '../../core/node/diagnosis.ts';
import type { Restartable } from '../../core/node/node-process.ts';
import { ProblemError } from '../../core/node/problem.ts';
import { kubeletOf, type NodeReport, othersOf } from '../../core/node/report.ts';
import { motiveText } from '../../core/words/diagnosis-json.ts';
import { plainTitleOf } from '../../core/words/summary.ts';
import type { Purpose, RestartCluster } from './restart-cluster-port.ts';
import { newRequest } from './rules/decisions.ts';
import { clusterRefusal, componentRefusal, rateRefusal } from './rules/gates.ts';
import { Ledger } from './rules/ledger.ts';
import { wontHelp } from './rules/restart-outcome.ts';
import type { Motive, RestartRequest } from './rules/restart-request.ts';
import { warning, type Warning } from './rules/warning.ts';

export interface DraftingParts {
  readonly cluster: RestartCluster;
}

export interface Wish {
  readonly node: string;
  readonly component?: Restartable;
  /** Of the whole node. */
  readonly report?: NodeReport;
  /** The reason for an emergency. */
  readonly emergency?: string | null;
}

export const newId = (): string => randomBytes(8).toString('hex');

/** A request that is not in the ledger yet, with its hazards. Throws the reason not to restart. */
export async function draftRequest(
  { cluster }: DraftingParts,
  ledger: Ledger,
  { node, component, report, emergency }: Wish,
  purpose: Purpose,
): Promise<RestartRequest> {
  // First, since the other refusals advise a restart by hand, which would be of the wrong program.
  if (report?.problems.some(({ code }) => code === 'runtime-down')) {
    throw new ProblemError(await cluster.runtimeDown(node));
  }
  const refusal =
    clusterRefusal(ledger) ??
    componentRefusal(ledger, component) ??
    rateRefusal(ledger, { node, component }, !!emergency);
  if (refusal) throw new ProblemError(refusal);
  const { kubelet, doomed, warnings } = await cluster.inspect(node, purpose, component);
  const observedAtMs = Date.parse(report?.observedAt ?? '');
  if (kubelet.processStartMs > observedAtMs + ledger.policy.RESTART_CLOCK_SKEW) {
    throw new ProblemError({
      code: 'restarted-since',
      cause: 'The kubelet has restarted since it was measured.',
      next: 'Check it again.',
    });
  }
  const process =
    component === 'runtime'
      ? { ...kubelet, component, processStartMs: observedAtMs || ledger.nowMs }
      : kubelet;
  const finding = report && findingOn(report, component);
  return {
    ...newRequest(ledger, process, newId()),
    doomed,
    warnings: [...futilityOf(finding), ...warnings.map(({ text, names }) => ({ text, names }))],
    motive: finding ? motiveOf(finding) : null,
  };
}

/** The part of a node's report that is about one program. A runtime that is well has none. */
export function findingOn(
  report: NodeReport,
  component: Restartable = 'kubelet',
): Diagnosis | undefined {
  return [kubeletOf(report), ...othersOf(report)].find((each) => each.component.id === component);
}

function futilityOf(finding: Diagnosis | undefined): Warning[] {
  return finding?.leak?.restartHelps === false ? [warning(wontHelp(finding.leak.cure))] : [];
}

function motiveOf(diagnosis: Diagnosis): Motive {
  const { leak, version } = diagnosis;
  return {
    finding: motiveText(diagnosis),
    kubeletVersion: version,
    upgradeTo: leak?.upgradeTo ?? null,
    leak: leak
      ? { title: plainTitleOf(leak.symptom), cure: leak.cure, cause: causeOf(leak) }
      : undefined,
  };
}
