import type { ClusterVersions, FixCounts, VersionUse } from '../rules/versions.ts';
import { plural, someOf, truncate } from '../../../core/node/units.ts';
import { bugName } from '../../../core/words/phrases.ts';
import { tally } from '../../../core/words/tally.ts';

export const CANNOT_TELL =
  'Impossible to tell: the kubelet was not profiled, syncs too seldom to prove a fix within a month, or has a bug whose absence no profile proves.';

/** "kubelet v1.36.1 on 3 nodes". */
export function versionTitle({ name, version, nodes }: VersionUse): string {
  return `${name} ${truncate(version ?? 'of an unknown version', 32)} on ${plural(nodes.length, 'node')}`;
}

/** What there is to say of one version, after its title. */
export function versionTexts(use: ClusterVersions['versions'][number]): string[] {
  const { knownLeaks, upgradeTo, nodes, proof } = use;
  const noUpgrade =
    proof?.verified === nodes.length ? 'This build has the fix.' : 'No fix is known.';
  const upgrade = upgradeTo === null ? noUpgrade : `Upgrade to ${upgradeTo} or later.`;
  const leaks =
    knownLeaks.length === 0
      ? ['No known leak.']
      : [
          `${upgrade} Known to leak: ${someOf(knownLeaks.map(bugName))}.`,
          `Nodes: ${someOf(nodes.map((node) => truncate(node, 64)))}`,
        ];
  return proof ? [...leaks, proofText(proof)] : leaks;
}

export function proofText({ leaking, verified, tooEarly, cannotTell }: FixCounts): string {
  return tally({
    leaking,
    'verified fixed': verified,
    'too early to tell': tooEarly,
    'impossible to tell': cannotTell,
  });
}

export function hasDoubts(clusters: readonly ClusterVersions[]): boolean {
  return clusters.some(({ versions }) =>
    versions.some(({ proof }) => (proof?.cannotTell ?? 0) > 0),
  );
}
