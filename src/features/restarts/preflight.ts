import { randomBytes } from 'node:crypto';
import type { Diagnosis } from '../../core/node/diagnosis.ts';
import { componentOf, processOf, type Restartable } from '../../core/node/node-process.ts';
import { ProblemError } from '../../core/node/problem.ts';
import type { NodeReport } from '../../core/node/report.ts';
import type { Purpose, RestartCluster } from './kube/restart-cluster.ts';
import { clusterRefusal, componentRefusal, rateRefusal } from './rules/gates.ts';
import { hazardsOf, warning, type Warning } from './rules/hazards.ts';
import type { Ledger } from './rules/ledger.ts';
import { wontHelp } from './rules/restart-outcome.ts';
import type { ShownProcess } from './rules/restart.ts';
import { findingOn, shownDiagnosisOf } from './rules/shown-diagnosis.ts';

export interface Wish {
  readonly node: string;
  readonly component?: Restartable;
  /** Of the whole node. */
  readonly report?: NodeReport;
  /** The reason for an emergency. */
  readonly emergency?: string | null;
}

export const newId = (): string => randomBytes(8).toString('hex');

/** Runs the gates and the pre-flight, for all that an approver must see. Throws the reason not to restart. */
export async function runPreflight(
  cluster: RestartCluster,
  ledger: Ledger,
  { node, component, report, emergency }: Wish,
  purpose: Purpose,
): Promise<ShownProcess> {
  // First, since the other refusals advise a restart by hand, which would be of the wrong program.
  if (report?.problems.some(({ code }) => code === 'runtime-down')) {
    throw new ProblemError(await cluster.runtimeDown(node));
  }
  const refusal =
    clusterRefusal(ledger) ??
    componentRefusal(ledger, component) ??
    rateRefusal(ledger, { node, component }, !!emergency);
  if (refusal) throw new ProblemError(refusal);
  const { kubelet, doomed, warnings } = await cluster.preflight(node, purpose, component);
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
    ...processOf(process),
    ...hazardsOf({ doomed, warnings: [...futilityOf(finding), ...warnings] }),
    diagnosis: report ? shownDiagnosisOf(report, componentOf({ component })) : null,
  };
}

function futilityOf(finding: Diagnosis | undefined): Warning[] {
  return finding?.leak?.restartHelps === false ? [warning(wontHelp(finding.leak.cure))] : [];
}
