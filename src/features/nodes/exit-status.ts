import { InvalidArgumentError } from 'commander';
import type { Diagnosis } from '../../core/node/diagnosis.ts';

/** What `--fail-on` can add to a kubelet's leak. */
const CONDITIONS = {
  suspect: ({ verdict }) => verdict === 'suspect',
  affected: ({ upgradeTo, runtime }) => upgradeTo !== null || !!runtime?.upgradeTo,
  unverified: ({ fix }) => fix?.status !== 'verified',
  node: ({ nodeProblems }) => nodeProblems.length > 0,
  others: ({ others }) => others.some(({ verdict }) => verdict === 'leak'),
} satisfies Record<string, (diagnosis: Diagnosis) => boolean>;

export type Condition = keyof typeof CONDITIONS;
export const CONDITION_NAMES = Object.keys(CONDITIONS).join(', ');

/** The flag can be given more than once. */
export function parseConditions(text: string, earlier: readonly Condition[] = []): Condition[] {
  const names = text
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
  const known = names.filter((name): name is Condition => Object.hasOwn(CONDITIONS, name));
  if (names.length > 0 && known.length === names.length) return [...earlier, ...known];
  throw new InvalidArgumentError(`It takes a comma-separated list of: ${CONDITION_NAMES}.`);
}

/** 1 if there is any leak or one of `failOn`, else 2 if anything could not be measured, else 0. */
export function exitStatusOf(
  diagnoses: readonly Diagnosis[],
  failOn: readonly Condition[] = [],
): number {
  const fails = (diagnosis: Diagnosis): boolean =>
    diagnosis.verdict === 'leak' ||
    failOn.some((name) => CONDITIONS[name](diagnosis)) ||
    (failOn.includes('others') && failOn.includes('suspect') && diagnosis.others.length > 0);
  if (diagnoses.some(fails)) return 1;
  return diagnoses.some(({ verdict }) => verdict === 'unknown') ? 2 : 0;
}
