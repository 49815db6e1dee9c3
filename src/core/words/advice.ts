import type { Advice } from '../node/advice.ts';
import type { Note } from '../node/evidence.ts';
import { formatBytes, formatDuration } from '../node/units.ts';
import { FILE_ADVICE } from './files.ts';
import { causeAdvice } from './node-cause.ts';
import { problemAdvice } from './node-problems.ts';
import { bugName, captureCommands, componentName, siteName } from './phrases.ts';
import { findClientText, previousLeakText, remedyText } from './remedies.ts';
import { type Topic, worded, type Wording } from './wording.ts';

export function adviceNote(advice: Advice, about: Topic): Note {
  return { code: codeOf(advice, about), text: worded(ADVICE, advice, about) };
}

/** The codes are public, and older than the kinds. */
function codeOf(advice: Advice, about: Topic): string {
  switch (advice.kind) {
    case 'quoted':
      return advice.code;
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

const ADVICE: Wording<Advice> = {
  ...FILE_ADVICE,
  quoted: ({ text }) => text,
  'first-step': ({ step, restartHelps }, about) =>
    `${worded(ADVICE, step, about)} ${restartEffect(restartHelps, about.component.noun)}`,
  restart: (advice, { component }) => unclassifiedText(advice, component.noun),
  'restart-frees': ({ bytes }, { component }) =>
    `Restarting the ${component.noun} should free about ${formatBytes(bytes)}. That can wait, unless the node needs the memory.`,
  watch: ({ knownInMs }) =>
    knownInMs
      ? `Do not restart on this alone: a cache that fills looks the same. If it keeps this pace, it will count as a leak in about ${formatDuration(knownInMs)}.`
      : 'Do not restart on this alone: check again in an hour, when growth would show.',
  'keep-evidence': (_, { node }) =>
    `A restart destroys the evidence. To keep it, run ${captureCommands(node)}.`,
  capture: (_, { node }) =>
    `To confirm the cause, someone with \`nodes/proxy\` can run ${captureCommands(node)}.`,
  'capture-snapshot': () => 'Save a full snapshot with `kubelet-check capture NODE DIR`.',
  'enable-profiling': ({ problem }) => `Only a profile can name the cause. ${problem.next}`,
  problem: ({ problem }) => problem.next,
  'version-affected': ({ fixed, cure, bug }, { component, version }) => {
    const action = fixed ? `Upgrade ${componentName(component)} to ${fixed} or later.` : cure;
    return `${version} has a known bug: ${bugName(bug)}. ${action ?? 'No fix is known.'}`;
  },
  'version-affected-but-verified': ({ fixed, bug }, { component, version }) => {
    const upstream = fixed ? ` Upstream has it from ${fixed}.` : '';
    return `${version} is listed with a known bug: ${bugName(bug)}. This ${component.noun} does not show it, so its build may carry the fix.${upstream}`;
  },
  'other-program': () => 'See what it holds with `kubelet-check top FILE`.',
  caveat: ({ text }) => text,
  'find-client': ({ stream }) => findClientText(stream),
  'restart-now': (_, { component, node }) =>
    component.id === 'kubelet'
      ? `This cannot wait for proof. Save a profile with ${captureCommands(node)}, and restart the ${component.noun} now.`
      : `This cannot wait for proof. Save a profile if it serves one, and restart ${componentName(component)} now.`,
  'restart-failed': ({ cure }) =>
    `${cure ?? 'Find what on the node makes it grow so fast.'} A restart does not help here: after the last one it was back within minutes.`,
  'previous-leak': previousLeakText,
  'look-elsewhere': ({ cause }) => causeAdvice(cause),
  'node-problem': ({ problem }, { node }) => problemAdvice(problem, node),
  'other-remedy': ({ isCache }, { component, node }) => remedyText(component, node, isCache),
  'nothing-to-do': () => 'Nothing needs doing.',
  upgrade: ({ to }, { component, version }) =>
    `Upgrade ${componentName(component)} from ${version} to ${to} or later.`,
  cure: ({ text }) => text,
  'no-cure': () => 'No cure is known.',
  'version-not-known-affected': (_, { component, version }) =>
    `${version} is not known to have this bug, yet profiles show it: tell whoever builds your ${component.noun}.`,
  'version-unknown': ({ affected }, { component }) => {
    const spans = affected.map(
      ({ from, fixed }) => `from ${from}${fixed ? `, fixed in ${fixed}` : ''}`,
    );
    return `Check ${componentName(component)}'s version: the bug is there ${spans.join('; and ')}.`;
  },
};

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
