import type { Symptom } from '../node/symptom.ts';
import type { Finding } from './finding.ts';
import type { Subject } from './subject.ts';
import { STREAMS } from './thresholds.ts';

/**
 * Puts a finding down to a client, where the kubelet counts enough open streams to explain it. The
 * function that serves them is not at fault, though it stays the place to look in a profile.
 */
export function withClientBlamed(finding: Finding, { now }: Subject): Finding {
  const { streams, pods, goroutines } = now;
  const { kind } = finding.symptom;
  if (!streams || kind === 'known-bug' || kind === 'objects') return finding;
  const usual = STREAMS.base + STREAMS.perPod * (pods ?? 0);
  if (streams.count < Math.max(usual, (goroutines ?? 0) / STREAMS.mostGoroutinesEach))
    return finding;
  return {
    ...finding,
    symptom: { kind: 'held-streams', stream: streams.kind, count: streams.count },
    evidence: [{ kind: 'held-streams', streams }, ...finding.evidence],
  };
}

/** Go numbers a function's closures, and which of them holds the most can change between profiles. */
export function withSteadyName(finding: Finding): Finding {
  const { culprit, symptom } = finding;
  if (!culprit) return finding;
  const site = culprit.site.replace(/(\.(func|gowrap)\d+(\.\d+)?){1,8}$/, '');
  const renamed: Symptom =
    'site' in symptom && symptom.site !== null ? { ...symptom, site } : symptom;
  return { ...finding, culprit: { ...culprit, site }, symptom: renamed };
}
