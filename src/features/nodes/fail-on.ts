import { InvalidArgumentError } from 'commander';

/** What `--fail-on` can add to a kubelet's leak. */
const CONDITIONS = ['suspect', 'affected', 'unverified', 'node', 'others'] as const;
export type Condition = (typeof CONDITIONS)[number];
export const CONDITION_NAMES = CONDITIONS.join(', ');

/** The flag can be given more than once. */
export function parseConditions(text: string, earlier: readonly Condition[] = []): Condition[] {
  const names = text
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
  const known = names.filter((name): name is Condition => CONDITIONS.some((each) => each === name));
  if (names.length > 0 && known.length === names.length) return [...earlier, ...known];
  throw new InvalidArgumentError(`It takes a comma-separated list of: ${CONDITION_NAMES}.`);
}
