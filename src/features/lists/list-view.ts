import { partition } from 'es-toolkit/array';
import { formatCount, truncate } from '../../core/node/units.ts';
import {
  bold,
  footnote,
  type Line,
  message,
  paragraph,
  prose,
  type View,
} from '../../platform/slack/views/blocks.ts';
import { type Entry, headlineOf, type List, type Listed } from './list.ts';

// More would pass Slack's limit on a message's text.
const MAX_ENTRIES = 12;
const MAX_CHARACTERS = 8000;

/** What needs doing comes first. */
export function listView<Row>(
  list: List<Row>,
  clusters: readonly Listed<Row>[],
  nowMs: number,
): View {
  const entries = clusters.flatMap(({ cluster, rows }) =>
    rows.map((row) => ({ cluster, ...list.entryOf(row, nowMs) })),
  );
  let characters = 0;
  const fits = ({ heading, lines }: Entry): boolean =>
    (characters += heading.length + lines.join().length) <= MAX_CHARACTERS;
  const shown = partition(entries, ({ mark }) => mark !== null)
    .flat()
    .slice(0, MAX_ENTRIES)
    .filter(fits);
  const hidden = entries.length - shown.length;
  const more = `And ${formatCount(hidden)} more. Name a cluster to see its own, or use the command line.`;
  const all = clusters.flatMap(({ rows }) => rows);
  const unread = clusters.flatMap(({ cluster, problem }): Line[] =>
    problem ? [['⚠️ ', bold(cluster), ': ', ...prose(truncate(problem.cause, 200))]] : [],
  );
  const headline = headlineOf(list, clusters);
  return message(headline, [
    paragraph([bold(headline)]),
    ...shown.map(({ cluster, mark, heading, lines }) =>
      paragraph(
        [`${mark ?? '▫️'} `, bold(heading), ` · ${truncate(cluster, 64)}`],
        ...lines.map(prose),
      ),
    ),
    paragraph(...unread.slice(0, 3)),
    hidden > 0 ? footnote(more) : null,
    footnote(list.footnote(all)),
  ]);
}
