import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { groupBy } from '../../../core/node/group-by.ts';
import type { Problem } from '../../../core/node/problem.ts';
import { digestOf, someInCode } from './text.ts';

/** The ways in which a restart might do harm. Only a person who was shown one can accept it. */
export const HazardsSchema = z.object({
  /** The pods that the new kubelet would kill, as `namespace/name`. */
  doomed: z.array(z.object({ name: z.string(), reason: z.string() })),
  /** `names` are the pods or workloads at risk, and empty where it is the whole node. */
  warnings: z
    .array(z.object({ text: z.string(), names: z.array(z.string()).readonly() }))
    .readonly(),
});
export type Hazards = z.infer<typeof HazardsSchema>;
export type DoomedPod = Hazards['doomed'][number];
export type Warning = Hazards['warnings'][number];

export const NO_HAZARDS: Hazards = { doomed: [], warnings: [] };

/** Without what else a pre-flight holds. */
export function hazardsOf({ doomed, warnings }: Hazards): Hazards {
  return { doomed, warnings: warnings.map(({ text, names }) => ({ text, names })) };
}

/** The first hazard that whoever saw `shown` has not accepted. */
export function hazardBeyond(found: Hazards, shown = NO_HAZARDS): Problem | null {
  const isNew = ({ name }: DoomedPod): boolean => !shown.doomed.some((old) => old.name === name);
  if (found.doomed.some(isNew)) return wouldKill(found.doomed);
  const [first] = unshown(found.warnings, shown.warnings);
  return first ? hazard(describeWarning(first)) : null;
}

export function hazard(cause: string): Problem {
  return {
    code: 'hazard',
    cause,
    next: 'Only a person who is shown this can accept it: check the node.',
  };
}

export function wouldKill(doomed: readonly DoomedPod[]): Problem {
  return {
    code: 'would-kill-pods',
    cause: `The new kubelet would kill ${someInCode(doomed.map(({ name }) => name))}.`,
    next: 'Check the node again: restarting it anyway takes a confirmation that lists these pods.',
  };
}

/**
 * A digest of what an approver must have seen beyond a plain restart: its hazards, and that it is an
 * emergency. A button carries it, so one that was shown earlier approves neither.
 */
export function termsOf(of: Hazards & { emergency: object | null }): string | undefined {
  const { doomed, warnings, emergency } = of;
  const hazards = [
    ...doomed.map(({ name }) => name).toSorted(),
    ...warnings.flatMap(({ text, names }) => [text, ...names.toSorted()]),
  ];
  if (hazards.length === 0 && !emergency) return undefined;
  return digestOf([emergency !== null, ...hazards].join(), 12);
}

export function warning(text: string): Warning {
  return { text, names: [] };
}

export function describeWarning({ text, names }: Warning): string {
  return names.length === 0 ? text : `${text}: ${someInCode(names)}.`;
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
