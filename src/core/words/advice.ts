import type { Advice, NodeAdvice, RestartAdvice, Step } from '../node/advice.ts';
import type { Note, QuotedNote } from '../node/evidence.ts';
import { formatBytes, formatDuration } from '../node/units.ts';
import type { Topic } from './evidence.ts';
import { fileAdviceText } from './files.ts';
import { causeAdvice } from './node-cause.ts';
import { problemAdvice } from './node-problems.ts';
import { bugName, captureCommands, componentName, siteName } from './phrases.ts';
import { findClientText, previousLeakText, remedyText } from './remedies.ts';

export function adviceNote(advice: Advice, about: Topic): Note {
  if (advice.kind === 'quoted') return { code: advice.code, text: advice.text };
  return { code: codeOf(advice, about), text: textOf(advice, about) };
}

/** The codes are public, and older than the kinds. */
function codeOf(advice: Advice, about: Topic): string {
  switch (advice.kind) {
    case 'first-step':
      return advice.step.kind;
    case 'version-affected':
      return advice.fixed ? 'upgrade' : advice.kind;
    case 'problem':
    case 'node-problem':
      return advice.problem.code;
    case 'other-remedy':
      return `free-${about.component.id}`;
    case 'capture-snapshot':
      return 'nothing-measured';
    case 'other-program':
      return `not-a-${about.component.id}`;
    case 'compare-later':
      return 'not-a-kubelet';

    default:
      return advice.kind;
  }
}

function textOf(advice: Exclude<Advice, QuotedNote>, about: Topic): string {
  const { component, node, version } = about;
  const { noun } = component;
  switch (advice.kind) {
    case 'first-step':
      return `${stepText(advice.step, about)} ${restartEffect(advice.restartHelps, noun)}`;
    case 'restart':
      return unclassifiedText(advice, noun);
    case 'restart-frees':
      return `Restarting the ${noun} should free about ${formatBytes(advice.bytes)}. That can wait, unless the node needs the memory.`;
    case 'watch':
      return advice.knownInMs
        ? `Do not restart on this alone: a cache that fills looks the same. If it keeps this pace, it will count as a leak in about ${formatDuration(advice.knownInMs)}.`
        : 'Do not restart on this alone: check again in an hour, when growth would show.';
    case 'keep-evidence':
      return `A restart destroys the evidence. To keep it, run ${captureCommands(node)}.`;
    case 'capture':
      return `To confirm the cause, someone with \`nodes/proxy\` can run ${captureCommands(node)}.`;
    case 'capture-snapshot':
      return 'Save a full snapshot with `kubelet-check capture NODE DIR`.';
    case 'enable-profiling':
      return `Only a profile can name the cause. ${advice.problem.next}`;
    case 'problem':
      return advice.problem.next;
    case 'version-affected': {
      const action = advice.fixed
        ? `Upgrade ${componentName(component)} to ${advice.fixed} or later.`
        : advice.cure;
      return `${version} has a known bug: ${bugName(advice.bug)}. ${action ?? 'No fix is known.'}`;
    }
    case 'version-affected-but-verified': {
      const upstream = advice.fixed ? ` Upstream has it from ${advice.fixed}.` : '';
      return `${version} is listed with a known bug: ${bugName(advice.bug)}. This ${noun} does not show it, so its build may carry the fix.${upstream}`;
    }
    case 'other-program':
      return 'See what it holds with `kubelet-check top FILE`.';
    case 'caveat':
      return advice.text;

    case 'after-crash':
    case 'fetch-profiles':
    case 'fetch-processes':
    case 'fetch-whole':
    case 'compare-later':
      return fileAdviceText(advice, about);
    default:
      return situationText(advice, about);
  }
}

function situationText(advice: NodeAdvice | RestartAdvice | Step, about: Topic): string {
  const { component, node } = about;
  switch (advice.kind) {
    case 'find-client':
      return findClientText(advice.stream);
    case 'restart-now':
      return component.id === 'kubelet'
        ? `This cannot wait for proof. Save a profile with ${captureCommands(node)}, and restart the ${component.noun} now.`
        : `This cannot wait for proof. Save a profile if it serves one, and restart ${componentName(component)} now.`;
    case 'restart-failed':
      return `${advice.cure ?? 'Find what on the node makes it grow so fast.'} A restart does not help here: after the last one it was back within minutes.`;
    case 'previous-leak':
      return previousLeakText(advice);
    case 'look-elsewhere':
      return causeAdvice(advice.cause);
    case 'node-problem':
      return problemAdvice(advice.problem, node);
    case 'other-remedy':
      return remedyText(component, node, advice.isCache);
    case 'nothing-to-do':
      return 'Nothing needs doing.';
    default:
      return stepText(advice, about);
  }
}

function stepText(step: Step, { component, version }: Topic): string {
  const name = componentName(component);
  switch (step.kind) {
    case 'upgrade':
      return `Upgrade ${name} from ${version} to ${step.to} or later.`;
    case 'cure':
      return step.text;
    case 'no-cure':
      return 'No cure is known.';
    case 'version-not-known-affected':
      return `${version} is not known to have this bug, yet profiles show it: tell whoever builds your ${component.noun}.`;
    case 'version-unknown': {
      const spans = step.affected.map(
        ({ from, fixed }) => `from ${from}${fixed ? `, fixed in ${fixed}` : ''}`,
      );
      return `Check ${name}'s version: the bug is there ${spans.join('; and ')}.`;
    }
  }
}

function restartEffect(restartHelps: boolean | null, noun: string): string {
  if (restartHelps === null) return 'Whether a restart helps is not known.';
  return restartHelps ? 'A restart only buys time.' : `Restarting the ${noun} does not cure it.`;
}

function unclassifiedText(advice: Advice & { kind: 'restart' }, noun: string): string {
  const { culprit, restartHelps } = advice;
  const effect = restartHelps
    ? 'A restart should free it, but the cause stays.'
    : 'No restart is known to free it.';
  if (!culprit) return effect;
  return culprit.profile === 'goroutine'
    ? `Look for a client or plugin that keeps ${siteName(culprit.site)} waiting. ${effect}`
    : `Report ${siteName(culprit.site)} to whoever builds your ${noun}. ${effect}`;
}
