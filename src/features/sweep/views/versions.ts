import { plural, truncate } from '../../../core/node/units.ts';
import { MARKS } from '../../../core/words/headline.ts';
import {
  bold,
  footnote,
  type Line,
  message,
  paragraph,
  prose,
  type View,
} from '../../../platform/slack/views/blocks.ts';
import type { ClusterVersions } from '../rules/versions.ts';
import { CANNOT_TELL, hasDoubts, versionTexts, versionTitle } from './version-words.ts';

/** More would pass Slack's limit on a message's text. */
const MAX_VERSIONS = 12;

export function versionsView(clusters: readonly ClusterVersions[]): View {
  const all = clusters.flatMap(({ cluster, versions }) =>
    versions.map((use) => ({ cluster, use })),
  );
  const affected = all.filter(({ use }) => use.knownLeaks.length > 0);
  const nodes = new Set(
    affected.flatMap(({ cluster, use }) => use.nodes.map((node) => `${cluster}/${node}`)),
  );
  const unread = clusters.filter(({ problem }) => problem !== null);
  const title = `${nodes.size === 0 ? 'No node that was read' : plural(nodes.size, 'node')} ${nodes.size > 1 ? 'run' : 'runs'} a version with a known leak`;
  const shown = [...affected, ...all.filter((each) => !affected.includes(each))].slice(
    0,
    MAX_VERSIONS,
  );
  const hidden = all.length - shown.length;
  return message(title, [
    paragraph([bold(title)]),
    ...shown.map(({ cluster, use }) =>
      paragraph(
        [
          use.knownLeaks.length > 0 ? `${MARKS.low} ` : '▫️ ',
          bold(versionTitle(use)),
          ` · ${truncate(cluster, 64)}`,
        ],
        ...versionTexts(use).map((text): Line => [truncate(text, 300)]),
      ),
    ),
    paragraph(
      ...unread
        .slice(0, 3)
        .map(({ cluster, problem }): Line => [
          '⚠️ ',
          bold(cluster),
          ': ',
          ...prose(truncate(problem?.cause ?? '', 200)),
        ]),
    ),
    hidden > 0
      ? footnote(`${plural(hidden, 'more version')}: name a cluster to see its own.`)
      : null,
    hasDoubts(clusters) ? footnote(CANNOT_TELL) : null,
  ]);
}
