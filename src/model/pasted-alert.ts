import { CONTEXT_LABELS, type Labels, NAMING_LABELS } from './alert-labels.ts';

/** Longer than any one alert's text, and than what Slack lets a slash command carry. */
export const MAX_PASTED_LENGTH = 10_000;

/** `node="a"`, `node = a`, `"node": "a"` and Slack's `*node:* a`. */
const PAIR = /(?<![\w./-])([a-z][\w.]{1,30})["'*]?\s{0,2}[=:][\s"'`*]{0,6}([^\s"'`,;{}()*<>|]+)/gi;
const PROSE = /\b(?:FIRING|RESOLVED|(?:[A-Z][a-z]+){3,})\b|\s(?:is|has|was|at|on|of|in)\s|^is\s/;

/** The labels in an alert's text. A label that comes a second time starts the next alert. */
export function labelSetsIn(text: string): Labels[] {
  let labels = new Map<string, string>();
  const sets = [labels];
  for (const [, key = '', value = ''] of text.matchAll(PAIR)) {
    const name = key.toLowerCase().replaceAll('.', '_');
    if (!NAMING_LABELS.has(name) && !CONTEXT_LABELS.has(name)) continue;
    if (labels.has(name)) sets.push((labels = new Map()));
    labels.set(name, value.replace(/[.!?]$/, ''));
  }
  return sets.filter(({ size }) => size > 0).map((each) => Object.fromEntries(each));
}

/** Whether it has labels or sentences, and so is no list of names. */
export function isPastedAlert(text: string): boolean {
  const namesSomething = (labels: Labels): boolean =>
    Object.entries(labels).some(([name, value]) => NAMING_LABELS.has(name) && !isPort(value));
  return PROSE.test(text) || labelSetsIn(text).some(namesSomething);
}

/** `host:9100` is an address, not a label. */
function isPort(value = ''): boolean {
  return /^\d+$/.test(value);
}

/** The words of a text that could be a node's name or address. */
export function wordsIn(text: string): string[] {
  const words = text.split(/[\s"'`,;{}()*<>|=]+/).map((word) => word.replace(/[.:!?]$/, ''));
  return [...new Set(words)].filter(Boolean);
}

/** The pod of "Pod shop/checkout-0 is crash looping", as the stock alerts put it. */
export function podInProse(text: string): { namespace: string; name: string } | null {
  const [, namespace, name] = /\bpod:? ["'`*]?([a-z\d-]+)\/([a-z\d.-]*[a-z\d])/i.exec(text) ?? [];
  return namespace && name ? { namespace, name } : null;
}
