import type { Advice, Step } from '../node/advice.ts';
import type { FixProof, Severity } from '../node/diagnosis.ts';
import { affectedRange, bugOf, type Catalogue, type KnownLeak } from './catalogue.ts';
import { type Finding, knownLeakOf } from './finding.ts';
import type { Subject } from './subject.ts';

/** What to do about the leading finding, most important first. */
export function findingAdvice(
  subject: Subject,
  finding: Finding,
  catalogue: Catalogue,
  severity: Severity,
): Advice[] {
  const { verdict, symptom, culprit = null } = finding;
  if (symptom.kind === 'held-streams') return [{ kind: 'find-client', stream: symptom.stream }];
  if (verdict === 'suspect' && severity === 'critical') return [{ kind: 'restart-now' }];
  const known = knownLeakOf(finding, catalogue);
  const confirm = culprit && finding.ageMs !== undefined ? [] : howToConfirm(subject);
  if (finding.symptom.kind === 'retained' && subject.spec.remedy === 'restart') {
    return [{ kind: 'restart-frees', bytes: finding.symptom.bytes }, ...confirm];
  }
  if (verdict === 'suspect') return [{ kind: 'watch', knownInMs: finding.knownInMs }, ...confirm];
  if (known) return [...knownLeakAdvice(known, subject.snapshot.version), ...confirm];
  const restart: Advice = {
    kind: 'restart',
    culprit,
    restartHelps: subject.spec.remedy === 'restart',
  };
  return culprit ? [restart, { kind: 'keep-evidence' }] : [restart, ...confirm];
}

function howToConfirm({ spec, heap, snapshot }: Subject): Advice[] {
  if (heap || !spec.profiles.heap) return [];
  const off = snapshot.gaps.find(({ problem }) => problem.code === 'profiling-off');
  return [off ? { kind: 'enable-profiling', problem: off.problem } : { kind: 'capture' }];
}

function knownLeakAdvice(known: KnownLeak, version: string | null): Advice[] {
  const range = affectedRange(known, version);
  const steps: Step[] = [];
  if (range?.fixed) steps.push({ kind: 'upgrade', to: range.fixed });
  if (known.cure) steps.push({ kind: 'cure', text: known.cure });
  if (!range) steps.push(...unlistedVersion(known, version));
  const [step = { kind: 'no-cure' }, ...rest] = steps;
  return [
    { kind: 'first-step', step, restartHelps: known.restartHelps ?? null },
    ...rest,
    ...caveats(range?.caveat, ...known.caveats),
  ];
}

function unlistedVersion({ versions }: KnownLeak, version: string | null): Step[] {
  const affected = versions.flatMap(({ from, fixed = null }) => (from ? [{ from, fixed }] : []));
  if (affected.length === 0) return [];
  return [
    version === null
      ? { kind: 'version-unknown', affected }
      : { kind: 'version-not-known-affected' },
  ];
}

/** The upgrades that the version calls for, whatever was measured. */
export function versionAdvice(
  version: string | null,
  catalogue: Catalogue,
  fix: FixProof | null,
): Advice[] {
  return catalogue.flatMap((known): Advice[] => {
    const range = affectedRange(known, version);
    if (!range) return [];
    const affected = { bug: bugOf(known), fixed: range.fixed ?? null };
    if (fix?.id === known.id && fix.status === 'verified') {
      return [{ kind: 'version-affected-but-verified', ...affected }];
    }
    const cure = known.cure ?? null;
    return [{ kind: 'version-affected', ...affected, cure }, ...caveats(range.caveat)];
  });
}

function caveats(...texts: readonly (string | undefined)[]): Advice[] {
  return texts.flatMap((text) => (text ? [{ kind: 'caveat', text }] : []));
}
