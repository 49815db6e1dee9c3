import { affectedRange, type Catalogue, type KnownLeak } from './catalogue.ts';
import type { FixProof, Note } from './diagnosis.ts';
import type { Finding } from './finding.ts';
import type { Subject } from './subject.ts';
import { captureCommands, leakName, siteName } from './wording.ts';

/** What to do about the leading finding, most important first. */
export function findingAdvice(subject: Subject, finding: Finding): Note[] {
  const { known, verdict } = finding;
  const commands = captureCommands(subject.snapshot.nodeName);
  const confirm = howToConfirm(subject, commands);
  if (verdict === 'suspect') {
    const text = 'Do not restart on this alone: check again in an hour, when growth would show.';
    return [{ code: 'watch', text }, ...confirm];
  }
  if (known) return [...knownLeakAdvice(known, subject.snapshot.kubeletVersion), ...confirm];

  const restart = 'A restart should free it, but the cause stays.';
  if (!finding.culprit) return [{ code: 'restart', text: restart }, ...confirm];
  const { site, profile } = finding.culprit;
  const place = siteName(site);
  const lead =
    profile === 'goroutine'
      ? `Look for a client or plugin that keeps ${place} waiting.`
      : `Report ${place} to whoever builds your kubelet.`;
  return [
    { code: 'restart', text: `${lead} ${restart}` },
    {
      code: 'keep-evidence',
      text: `A restart destroys the evidence. To keep it, run ${commands}.`,
    },
  ];
}

function howToConfirm({ heap, snapshot }: Subject, commands: string): Note[] {
  if (heap) return [];
  const off = snapshot.gaps.find(({ problem }) => problem.code === 'profiling-off');
  if (off)
    return [
      { code: 'enable-profiling', text: `Only a profile can name the cause. ${off.problem.next}` },
    ];
  const text = `To confirm the cause, someone with \`nodes/proxy\` can run ${commands}.`;
  return [{ code: 'capture', text }];
}

function knownLeakAdvice(known: KnownLeak, version: string | null): Note[] {
  const range = affectedRange(known, version);
  const steps: Note[] = [];
  if (range?.fixed) {
    steps.push({
      code: 'upgrade',
      text: `Upgrade the kubelet from ${version} to ${range.fixed} or later.`,
    });
  }
  if (known.cure) steps.push({ code: 'cure', text: known.cure });
  if (!range) steps.push(...unlistedVersion(known, version));

  const [first = { code: 'no-cure', text: 'No cure is known.' }, ...rest] = steps;
  const caveats = [range?.caveat ?? [], known.caveats].flat();
  return [
    { ...first, text: `${first.text} ${restartEffect(known)}` },
    ...rest,
    ...caveats.map((text) => ({ code: 'caveat', text })),
  ];
}

function restartEffect({ restartHelps }: KnownLeak): string {
  if (restartHelps === undefined) return 'Whether a restart helps is not known.';
  return restartHelps ? 'A restart only buys time.' : 'Restarting the kubelet does not cure it.';
}

function unlistedVersion({ versions }: KnownLeak, version: string | null): Note[] {
  const ranges = versions.filter(({ from }) => from);
  if (ranges.length === 0) return [];
  if (version !== null) {
    const text = `${version} is not known to have this bug, yet the profile shows it: tell whoever builds your kubelet.`;
    return [{ code: 'version-not-known-affected', text }];
  }
  const spans = ranges.map(
    ({ from, fixed }) => `from ${from}${fixed ? `, fixed in ${fixed}` : ''}`,
  );
  return [
    {
      code: 'version-unknown',
      text: `Check the kubelet's version: the bug is there ${spans.join('; and ')}.`,
    },
  ];
}

/** The upgrades that the version calls for, whatever was measured. */
export function versionAdvice(
  version: string | null,
  catalogue: Catalogue,
  fix: FixProof | null,
): Note[] {
  return catalogue.flatMap((known) => {
    const range = affectedRange(known, version);
    if (!range) return [];
    const bug = `a known bug: ${leakName(known)}`;
    if (fix?.id === known.id && fix.status === 'verified') {
      const upstream = range.fixed ? ` Upstream has it from ${range.fixed}.` : '';
      const text = `${version} is listed with ${bug}. This kubelet does not show it, so its build may carry the fix.${upstream}`;
      return [{ code: 'version-affected-but-verified', text }];
    }
    const action = range.fixed ? `Upgrade the kubelet to ${range.fixed} or later.` : known.cure;
    return [
      {
        code: range.fixed ? 'upgrade' : 'version-affected',
        text: `${version} has ${bug}. ${action ?? 'No fix is known.'}`,
      },
      ...(range.caveat ? [{ code: 'caveat', text: range.caveat }] : []),
    ];
  });
}
