// The part of a `NodeReport` that a restart keeps.
import { causeOf } from '../../../core/node/cause.ts';
import type { Diagnosis } from '../../../core/node/diagnosis.ts';
import { type Restartable, RUNTIME_NAME, theProgram } from '../../../core/node/node-process.ts';
import { isUnwell, kubeletOf, type NodeReport, othersOf } from '../../../core/node/report.ts';
import type { KnownBug } from '../../../core/node/symptom.ts';
import { formatBytes } from '../../../core/node/units.ts';
import { adviceNote } from '../../../core/words/advice.ts';
import { evidenceNote } from '../../../core/words/evidence.ts';
import { capitalised, referenceOf } from '../../../core/words/phrases.ts';
import { leadOf } from '../../../core/words/sections.ts';
import { plainTitleOf, summaryText } from '../../../core/words/summary.ts';
import { restartHint } from './restart-command.ts';
import type { ShownDiagnosis } from './restart.ts';

const MAX_LEAD = 3;
const MAX_EVIDENCE = 2;

/** The part of a node's report that is about one program. A runtime that is well has none. */
export function findingOn(
  report: NodeReport,
  component: Restartable = 'kubelet',
): Diagnosis | undefined {
  return [kubeletOf(report), ...othersOf(report)].find((each) => each.component.id === component);
}

export function shownDiagnosisOf(report: NodeReport, component: Restartable): ShownDiagnosis {
  const lead = leadBefore(report, component);
  const finding = findingOn(report, component);
  // "No sign of a leak" would read as an all-clear for the whole node.
  if (!finding || (finding.verdict === 'healthy' && lead.length > 0)) {
    const text = finding ? `${capitalised(theProgram({ component }))} itself shows no leak.` : '';
    return { lead, text, evidence: [], bug: null, version: null, upgradeTo: null, leak: null };
  }
  const { rssBytes, summary, verdict, evidence, leak, version } = finding;
  const [advice] = finding.advice;
  const sentences = [
    rssBytes !== null && `RSS was ${formatBytes(rssBytes)}.`,
    summaryText(summary, verdict),
    advice && adviceNote(advice, finding).text,
  ];
  const reasons = verdict === 'healthy' ? [] : evidence.slice(0, MAX_EVIDENCE);
  return {
    lead,
    text: sentences.filter(Boolean).join(' '),
    evidence: reasons.flatMap((each) =>
      each.kind === 'measured' ? [] : evidenceNote(each, finding).text,
    ),
    bug: bugOf(finding),
    version,
    upgradeTo: leak?.upgradeTo ?? null,
    leak: leak && { title: plainTitleOf(leak.symptom), cure: leak.cure, cause: causeOf(leak) },
  };
}

function leadBefore(report: NodeReport, component: Restartable): string[] {
  const unwell = report.components.filter(
    (each) => each.component.id !== component && isUnwell(each),
  );
  if (report.problems.length + unwell.length === 0) return [];
  const lead = leadOf(report).slice(0, MAX_LEAD);
  if (!unwell.some((each) => each.component.id === 'runtime' && each.leak)) return lead;
  const hint = restartHint(report.cluster ?? '', { node: report.node, component: 'runtime' });
  return [...lead, `Restarting the kubelet frees none of that. For ${RUNTIME_NAME}, type ${hint}.`];
}

/** A profile shows a kubelet's bug. That of a runtime is known only by its version. */
function bugOf(finding: Diagnosis): ShownDiagnosis['bug'] {
  const { summary, verdict, advice } = finding;
  const cited = (bug: KnownBug, sentence: string): ShownDiagnosis['bug'] => ({
    sentence,
    reference: referenceOf(bug),
    url: bug.url,
  });
  if (summary.kind === 'known-bug') return cited(summary.bug, summaryText(summary, verdict));
  const affected = advice.find((each) => each.kind === 'version-affected');
  return affected ? cited(affected.bug, adviceNote(affected, finding).text) : null;
}
