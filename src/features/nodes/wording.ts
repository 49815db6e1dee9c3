import type { Diagnosis, DiagnosisJson, Verdict } from '../../core/node/diagnosis.ts';
import type { Summary, Symptom } from '../../core/node/symptom.ts';

/**
 * Sentences for what is stored. A record keeps them beside its facts, so that a release that does
 * not know those facts, such as the older one in a rolling upgrade, can still show it.
 */
export interface Wording {
  readonly wordDiagnosis: (diagnosis: Diagnosis) => DiagnosisJson;
  readonly plainTitleOf: (symptom: Symptom) => string;
  readonly summaryText: (summary: Summary, verdict: Verdict) => string;
  readonly motiveText: (diagnosis: Diagnosis) => string;
}
