import type { Diagnosis } from '../node/diagnosis.ts';
import { adviceNote } from './advice.ts';
import { evidenceNote } from './evidence.ts';
import { verdictClause } from './headline.ts';
import { capitalised, describeForecast } from './phrases.ts';

export interface OtherTexts {
  /** "containerd is leaking memory". */
  readonly title: string;
  readonly figures: string;

  readonly advice: readonly string[];
}

/** A component other than the kubelet, in a few sentences. */
export function otherTexts(other: Diagnosis): OtherTexts {
  const { component, evidence, forecast, advice } = other;
  const clause = verdictClause(other);
  const why = evidence.slice(0, 1).map((each) => evidenceNote(each, other).text);
  const when = forecast ? [`Pod evictions ${describeForecast(forecast)}.`] : [];
  return {
    // A name keeps its case.
    title: component.name === undefined ? capitalised(clause) : clause,
    figures: [...why, ...when].join(' '),
    advice: advice.map((each) => adviceNote(each, other).text),
  };
}
