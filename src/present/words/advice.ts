import type { Advice, Step } from '../../model/advice.ts';
import type { Note } from '../../model/evidence.ts';
import type { Topic } from './evidence.ts';
import { bugName, captureCommands, siteName, userText } from './phrases.ts';

export function adviceNote(advice: Advice, about: Topic): Note {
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
      return advice.problem.code;
    case 'capture-snapshot':
      return 'nothing-measured';
    case 'other-program':
      return `not-a-${about.component.id}`;
    case 'stored':
      return advice.code;
    default:
      return advice.kind;
  }
}

function textOf(advice: Advice, about: Topic): string {
  const { component, node, version } = about;
  const { noun } = component;
  switch (advice.kind) {
    case 'first-step':
      return `${stepText(advice.step, about)} ${restartEffect(advice.restartHelps, noun)}`;
    case 'restart':
      return unclassifiedText(advice, noun);
    case 'watch':
      return 'Do not restart on this alone: check again in an hour, when growth would show.';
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
        ? `Upgrade the ${noun} to ${advice.fixed} or later.`
        : advice.cure;
      return `${version} has a known bug: ${bugName(advice.bug)}. ${action ?? 'No fix is known.'}`;
    }
    case 'version-affected-but-verified': {
      const upstream = advice.fixed ? ` Upstream has it from ${advice.fixed}.` : '';
      return `${version} is listed with a known bug: ${bugName(advice.bug)}. This ${noun} does not show it, so its build may carry the fix.${upstream}`;
    }
    case 'look-elsewhere': {
      const next = advice.largest
        ? `Start with the largest user, ${userText(advice.largest)}.`
        : 'See who uses the memory with `kubectl top pods -A --sort-by=memory`.';
      return `Restarting the ${noun} would free little. ${next}`;
    }
    case 'other-program':
      return 'See what it holds with `kubelet-check top FILE`.';
    case 'caveat':
    case 'stored':
      return advice.text;
    default:
      return stepText(advice, about);
  }
}

function stepText(step: Step, { component: { noun }, version }: Topic): string {
  switch (step.kind) {
    case 'upgrade':
      return `Upgrade the ${noun} from ${version} to ${step.to} or later.`;
    case 'cure':
      return step.text;
    case 'no-cure':
      return 'No cure is known.';
    case 'version-not-known-affected':
      return `${version} is not known to have this bug, yet the profile shows it: tell whoever builds your ${noun}.`;
    case 'version-unknown': {
      const spans = step.affected.map(
        ({ from, fixed }) => `from ${from}${fixed ? `, fixed in ${fixed}` : ''}`,
      );
      return `Check the ${noun}'s version: the bug is there ${spans.join('; and ')}.`;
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
