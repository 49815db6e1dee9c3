import { sumBy } from 'es-toolkit/math';
import { affectedRange, bugOf, entriesFor } from '../../core/diagnosis/catalogue.ts';
import type { KnownBug } from '../../core/node/symptom.ts';
import { plural, someOf, truncate } from '../../core/node/units.ts';
import { MARKS } from '../../core/words/headline.ts';
import { bugName } from '../../core/words/phrases.ts';
import { proofText, versionsIn, versionTitle, type VersionUse } from '../sweep/index.ts';
import type { List } from './list.ts';

interface Version extends VersionUse {
  readonly knownLeaks: readonly KnownBug[];
}

export const VERSIONS: List<Version> = {
  field: 'versions',
  rowsOf: ({ briefs, catalogue }) =>
    versionsIn(briefs).map((use) => ({
      ...use,
      knownLeaks: entriesFor(catalogue, { id: use.component, name: use.name })
        .filter((leak) => affectedRange(leak, use.version))
        .map(bugOf),
    })),
  title(clusters) {
    const count = sumBy(clusters, ({ rows }) => {
      const affected = rows.filter(({ knownLeaks }) => knownLeaks.length > 0);
      return new Set(affected.flatMap(({ nodes }) => nodes)).size;
    });
    return `${count === 0 ? 'No node that was read' : plural(count, 'node')} ${count > 1 ? 'run' : 'runs'} a version with a known leak`;
  },
  entryOf: (use) => ({
    mark: use.knownLeaks.length > 0 ? MARKS.low : null,
    heading: versionTitle(use),
    lines: [...leakLines(use), ...(use.proof ? [proofText(use.proof)] : [])],
  }),
  footnote: (rows) =>
    rows.some(({ proof }) => proof?.cannotTell)
      ? 'Impossible to tell: the kubelet was not profiled, syncs too seldom to prove a fix within a month, or has a bug whose absence no profile proves.'
      : '',
};

function leakLines({ knownLeaks, upgradeTo, nodes, proof }: Version): string[] {
  if (knownLeaks.length === 0) return ['No known leak.'];
  const noUpgrade =
    proof?.verified === nodes.length ? 'This build has the fix.' : 'No fix is known.';
  const upgrade = upgradeTo === null ? noUpgrade : `Upgrade to ${upgradeTo} or later.`;
  return [
    `${upgrade} Known to leak: ${someOf(knownLeaks.map(bugName))}.`,
    `Nodes: ${someOf(nodes.map((node) => truncate(node, 64)))}`,
  ];
}
