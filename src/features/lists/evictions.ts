import { differenceBy } from 'es-toolkit/array';
import { groupBy } from '../../core/node/group-by.ts';
import { mergePlaced, type PlacedIncident } from '../../core/node/pod-fate.ts';
import { MINUTE_MS, plural, truncate } from '../../core/node/units.ts';
import { MARKS } from '../../core/words/headline.ts';
import { incidentJson, incidentLine } from '../../core/words/pod-fate.ts';
import { EPISODES_KEPT_MS, placedIncidents } from '../nodes/index.ts';
import type { List } from './list.ts';

const MAX_LINES = 3;

interface NodeIncidents {
  readonly node: string;
  readonly hasLeft: boolean;
  /** Latest first. */
  readonly incidents: readonly PlacedIncident[];
}

export const EVICTIONS: List<NodeIncidents> = {
  field: 'nodes',
  async rowsOf({ cluster, briefs, nodes, nowMs }) {
    const [seen, events, live] = await Promise.all([
      nodes.timeline.incidents(cluster.name),
      // The right to list events is optional.
      cluster.pods.evictions().catch(() => []),
      cluster.nodes.recent(MINUTE_MS).catch(() => null),
    ]);
    const known = [...seen, ...events];
    // Evictions that cannot be dated are not stored.
    const undated = differenceBy(
      briefs.flatMap((brief) => placedIncidents(brief, [])),
      known,
      ({ node }) => node,
    );
    const recent = mergePlaced([...undated, ...known]).filter(
      ({ atMs }) => nowMs - (atMs ?? nowMs) <= EPISODES_KEPT_MS,
    );
    const names = live && new Set(live.map(({ name }) => name));
    return [...groupBy(recent, ({ node }) => node)].flatMap(([node, incidents]) =>
      node === null ? [] : { node, hasLeft: names?.has(node) === false, incidents },
    );
  },
  jsonOf: (row) => ({ ...row, incidents: row.incidents.map(incidentJson) }),
  title(clusters) {
    const { length } = clusters.flatMap(({ rows }) => rows);
    return length === 0
      ? 'No eviction or OOM kill is on record'
      : `Pods were evicted or OOM-killed on ${plural(length, 'node')}`;
  },
  entryOf({ node, hasLeft, incidents }, nowMs) {
    const more = incidents.length - MAX_LINES;
    return {
      mark: incidents.every(isOwnDoing) ? null : MARKS.high,
      heading: truncate(node, 80) + (hasLeft ? ', which has left the cluster' : ''),
      lines: [
        ...incidents.slice(0, MAX_LINES).map((each) => incidentLine(each, nowMs)),
        ...(more > 0 ? [`And ${more} earlier.`] : []),
      ],
    };
  },
  footnote: (rows) =>
    rows.some(({ incidents }) => incidents.some(isOwnDoing))
      ? 'Where no other cause is given, a pod with a limit was most likely killed for passing it.'
      : '',
};

function isOwnDoing({ isOwnLimit, limitBytes, cause }: PlacedIncident): boolean {
  return isOwnLimit === true || (limitBytes !== null && !cause);
}
