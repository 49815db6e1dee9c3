import { CONTEXT_LABELS, type Labels, NAMING_LABELS, type OwnLabels } from './alert-labels.ts';

/** Longer than any one alert's text, and than what Slack lets a slash command carry. */
export const MAX_PASTED_LENGTH = 10_000;

/** `node="a"`, `node = a`, `"node": "a"` and Slack's `*node:* a`, but not `Labels: node=a`. */
const PAIR =
  /(?<![\w./-])([a-z_][\w.]{0,62})["'*]?\s{0,2}[=:][\s"'`*]{0,6}(?!\w{1,63}=)([^\s"'`,;{}()*<>|]+)/gi;
/** No name has an equals sign, so this is a label even if only the settings know its name. */
const ASSIGNMENT = /(?<![\w./-])[a-z_]\w{0,62}=\S/i;
/** Only as a whole word: `MyProdCluster/node-4` is a name. */
const TITLE = /(?<![\w.@/-])(?:FIRING|RESOLVED|(?:[A-Z][a-z]+){3,})(?![\w@/-]|\.\w|:[\w.@:-]*\/)/;
const PROSE = /\s(?:is|has|was|at|on|of|in)\s|^is\s/;

/** The labels in an alert's text. A label that comes a second time starts the next alert. */
export function labelSetsIn(text: string, own: OwnLabels = { node: [], cluster: [] }): Labels[] {
  const ownNames = [...own.node, ...own.node.map((name) => `exported_${name}`), ...own.cluster];
  let labels = new Map<string, string>();
  const sets = [labels];
  for (const [, key = '', value = ''] of text.matchAll(PAIR)) {
    const plain = key.toLowerCase().replaceAll('.', '_');
    const isUsual = NAMING_LABELS.has(plain) || CONTEXT_LABELS.has(plain);
    const name = isUsual ? plain : ownNames.find((each) => each.toLowerCase() === plain);
    if (name === undefined) continue;
    if (labels.has(name)) sets.push((labels = new Map()));
    labels.set(name, value.replace(/[.!?]$/, ''));
  }
  return sets.filter(({ size }) => size > 0).map((each) => Object.fromEntries(each));
}

/** Whether it has labels or sentences, and so is no list of names. */
export function isPastedAlert(text: string): boolean {
  const namesSomething = (labels: Labels): boolean =>
    Object.entries(labels).some(([name, value]) => NAMING_LABELS.has(name) && !isPort(value));
  // A title alone leads to no node, so a single word is better tried as a name.
  const hasTitle = /\S\s+\S/.test(text) && TITLE.test(text);
  return (
    hasTitle || PROSE.test(text) || ASSIGNMENT.test(text) || labelSetsIn(text).some(namesSomething)
  );
}

/** `host:9100` is an address, not a label. */
function isPort(value = ''): boolean {
  return /^\d+$/.test(value);
}

/** The words of a text that could be a node's name or address. */
export function possibleNamesIn(text: string): string[] {
  const words = text.split(/[\s"'`,;{}()*<>|=]+/).map((word) => word.replace(/[.:!?]$/, ''));
  return [...new Set(words)].filter(Boolean);
}

/** The pod of "Pod shop/checkout-0 is crash looping", as the stock alerts put it. */
export function podInProse(text: string): { namespace: string; name: string } | null {
  const [, namespace, name] = /\bpod:? ["'`*]?([a-z\d-]+)\/([a-z\d.-]*[a-z\d])/i.exec(text) ?? [];
  return namespace && name ? { namespace, name } : null;
}
