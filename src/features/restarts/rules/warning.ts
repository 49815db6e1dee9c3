import { isDeepStrictEqual } from 'node:util';
import { groupBy } from '../../../core/node/group-by.ts';
import { someOf } from '../../../core/node/units.ts';

/** One way in which a restart might do harm. Only a person who was shown it can accept it. */
export interface Warning {
  readonly text: string;
  /** The pods or workloads at risk. Empty where it is about the whole node. */
  readonly names: readonly string[];
}

export function warning(text: string): Warning {
  return { text, names: [] };
}

export function describeWarning({ text, names }: Warning): string {
  return names.length === 0 ? text : `${text}: ${someOf(names.map((name) => `\`${name}\``))}.`;
}

/** Those that go beyond what was shown. One that now names fewer pods does not. */
export function unshown<T extends Warning>(found: readonly T[], shown: readonly Warning[]): T[] {
  return found.filter(
    ({ text, names }) =>
      !shown.some((old) => old.text === text && names.every((name) => old.names.includes(name))),
  );
}

/** Those that every node has alike, such as that of the platform. */
export function commonWarnings([first = [], ...rest]: readonly (readonly Warning[])[]): Warning[] {
  return first.filter(
    (one) =>
      one.names.length === 0 &&
      rest.every((others) => others.some((other) => isDeepStrictEqual(other, one))),
  );
}

export interface WarnedNode {
  readonly node: string;
  readonly warnings: readonly Warning[];
}

/** One of each kind, with all its names and nodes. There are few kinds, so a message can show all. */
export function warningsByKind(nodes: readonly WarnedNode[]): (Warning & { nodes: string[] })[] {
  const all = nodes.flatMap(({ node, warnings }) => warnings.map((each) => ({ node, ...each })));
  return [...groupBy(all, ({ text }) => text)].map(([text, members]) => ({
    text,
    names: [...new Set(members.flatMap(({ names }) => names))],
    nodes: members.map(({ node }) => node),
  }));
}
