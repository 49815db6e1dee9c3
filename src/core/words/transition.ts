import type { Transition } from '../node/case.ts';
import { componentName } from './phrases.ts';
import { summaryText } from './summary.ts';

/** What `history` says of a step in a case. */
export function transitionText(transition: Transition): string {
  const { event, component, severity, symptom } = transition;
  if (symptom?.kind === 'quoted') return symptom.text;
  if (!symptom) return goodNewsText(transition);
  const whose = component.id === 'kubelet' ? '' : `Of ${componentName(component)}: `;
  return event === 'suspected'
    ? whose + summaryText(symptom, 'suspect')
    : `${whose}Severity ${severity}. ${summaryText(symptom, 'leak')}`;
}

function goodNewsText({ event, component, version, fixedBy }: Transition): string {
  const name = componentName(component);
  if (event === 'freed')
    return `A restart of ${name} has freed its memory. That is no proof of a fix.`;
  if (event !== 'fixed') return `The leak of ${name} shows no more. That is no proof of a fix.`;
  const how =
    fixedBy === 'proof'
      ? `The fix is verified: ${name} has done enough work to show the leak, and shows none.`
      : `For longer than the leak took to show, ${name} has stayed healthy.`;
  return version === null ? how : `${how} It runs ${version}.`;
}
