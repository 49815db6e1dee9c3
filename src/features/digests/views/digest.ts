import type { AnyBlock } from '@slack/types';
import { groupBy } from '../../../core/node/group-by.ts';
import {
  type ComponentBrief,
  kubeletOf,
  mayLeakAgain,
  type NodeBrief,
  othersOf,
  unfixedOf,
} from '../../../core/node/report.ts';
import type { Summary } from '../../../core/node/symptom.ts';
import { formatCount, formatDuration, plural, someOf, truncate } from '../../../core/node/units.ts';
import { troubledFirst } from '../../../core/node/worst-first.ts';
import { MARKS } from '../../../core/words/headline.ts';
import { componentName } from '../../../core/words/phrases.ts';
import { FARTHEST_DUE_MS } from '../../../core/words/remedies.ts';
import { summaryText, titleOf } from '../../../core/words/summary.ts';
import { countNodes, tally } from '../../../core/words/tally.ts';
import {
  bold,
  code,
  footnote,
  joined,
  type Line,
  listOf,
  message,
  paragraph,
  time,
  type Upload,
  type View,
} from '../../../platform/slack/views/blocks.ts';
import {
  type CauseGroup,
  causeLines,
  nodeName,
  sentence,
  toCsv,
  troubleLines,
  versionName,
} from '../../nodes/index.ts';
import { standingLine, type StandingReport } from '../../restarts/index.ts';
import { type ClusterView, proofText, type PastRestart, versionTitle } from '../../sweep/index.ts';
import type { Changes, Digest, SilentLeak, Upgrade } from '../rules/digest.ts';

const NO_HISTORY = "Judged without history, as the bot's store cannot be reached.";
const DIVIDER = { type: 'divider' } as const;
const MAX_CAUSES = 8;
const MAX_GRANTS = 3;
const MAX_TROUBLED = 5;
/** Slack has refused messages with little more than 11,000 characters of text. */
const MAX_TEXT = 9000;

/** `restartBlocks` go with the first few causes, in their order. */
export function digestView(
  digest: Digest,
  restartBlocks: readonly (readonly AnyBlock[])[],
  grants: readonly StandingReport[] = [],
): View {
  const headline = headlineOf(digest);
  const troubled = nodesWhere(digest.views, ({ problems }) => problems.length > 0);
  const head = paragraph(
    ...openingLines(digest, headline),
    ...troubleLines(troubled, MAX_TROUBLED),
    digest.changes && changesLine(digest.changes, digest.views.length === 1),
    restartsLine(digest.restarts),
    ...grants.slice(0, MAX_GRANTS).map(standingLine),
    moreLine(grants.length - MAX_GRANTS, 'standing approval'),
  );
  const tail = [
    ...digest.upgrades.slice(0, 2).map(upgradeBlock),
    paragraph(suspectsLine(digest.views), returningLine(digest.views), ...unmeasuredLines(digest)),
    paragraph(...unreachableLines(digest.views)),
    affectedBlock(digest),
    digest.isAllWell ? null : measuredBlock(digest),
    digest.views.some((view) => view.withoutHistory) ? footnote(NO_HISTORY) : null,
  ];
  const causes = digest.groups
    .slice(0, MAX_CAUSES)
    .map((group, index) => [
      DIVIDER,
      paragraph(
        ...causeLines(group, { withCluster: digest.views.length > 1 }),
        silenceLine(group, digest.silentLeaks),
      ),
      ...(restartBlocks[index] ?? []),
    ]);
  while (causes.length > 0 && textLength([head, causes, tail]) > MAX_TEXT) causes.pop();
  const hidden = digest.groups.length - causes.length;
  const more = hidden === 0 ? null : footnote(`${plural(hidden, 'more cause')}: see the table.`);
  const closing = causes.length > 0 ? DIVIDER : null;
  return message(headline, [head, ...causes.flat(), more, closing, ...tail]);
}

/** Where nothing was measured, nothing is known to be well. */
function openingLines({ isAllWell, counts, selector }: Digest, headline: string): Line[] {
  if (!isAllWell) return [[bold(headline)]];
  if (counts.healthy > 0) return [[`✅ ${headline}`]];
  return [[`${MARKS.unknown} ${headline}${selector === null ? '' : ' Check the selector.'}`]];
}

function silenceLine({ cluster, nodes }: CauseGroup, all: readonly SilentLeak[]): Line | null {
  const names = new Set(nodes.map(({ node }) => node));
  const silent = all.filter((each) => each.cluster === cluster && names.has(each.node));
  const [longest] = silent;
  if (!longest || nodes[0].leak.component) return null;
  const age = formatDuration(longest.ageMs);
  return nodes.length === 1
    ? [`These figures are from its last answer, ${age} ago.`]
    : [`${formatCount(silent.length)} of them stopped answering, up to ${age} ago.`];
}

function moreLine(hidden: number, noun: string): Line | null {
  return hidden > 0 ? [`and ${plural(hidden, `more ${noun}`)}`] : null;
}

function textLength(blocks: unknown): number {
  let length = 0;
  JSON.stringify(blocks, (key, value: unknown) => {
    if (key === 'text' && typeof value === 'string') length += value.length;
    return value;
  });
  return length;
}

function headlineOf(digest: Digest): string {
  const { counts, views, selector, silentLeaks } = digest;
  const total = counts.healthy + counts.suspect + counts.leak + counts.unknown;
  const place = views.length === 1 ? views[0]?.cluster : plural(views.length, 'cluster');
  const where = `in ${place}${selector === null ? '' : ` with ${truncate(selector, 80)}`}`;
  if (digest.isAllWell) {
    if (total === 0) return `There are no nodes ${where}.`;
    return `${total === 1 ? 'The one kubelet' : `All ${plural(total, 'kubelet')}`} ${where} ${total === 1 ? 'is' : 'are'} healthy.`;
  }
  const unreachable = views.filter(({ problem }) => problem !== null).length;

  const briefs = views.flatMap((view) => view.briefs);
  const isAboutKubelets = briefs.every(
    (node) => node.problems.length + othersOf(node).length === 0,
  );
  const parts = [
    tally(countNodes(briefs, silentLeaks.length)),
    ...(unreachable === 0 ? [] : [`${plural(unreachable, 'cluster')} could not be read`]),
  ];
  return `${isAboutKubelets ? 'Kubelets' : 'Nodes'} ${where}: ${parts.filter(Boolean).join(', ')}`;
}

function changesLine(
  { started, worse, restarted, stopped }: Changes,
  oneCluster: boolean,
): Line | null {
  const name = (key: string): Line => nodeName(oneCluster ? key.slice(key.indexOf('/') + 1) : key);
  const kinds = [
    [started, 'started leaking'],
    [worse, 'got worse'],
    [restarted, 'restarted, so the leak may return'],
    [stopped, 'stopped leaking or left'],
  ] as const;
  const parts = kinds
    .filter(([nodes]) => nodes.length > 0)
    .map(([nodes, what]) => [...listOf(nodes, 2, name), ` ${what}`]);
  return parts.length === 0 ? null : ['Since the last digest: ', ...joined(parts, '; '), '.'];
}

function restartsLine(restarts: readonly PastRestart[]): Line | null {
  const parts = [...groupBy(restarts, ({ outcome }) => outcome)]
    .slice(0, 4)
    .map(([outcome, some]) => [
      `${formatCount(some.length)} ${truncate(outcome.replaceAll('-', ' '), 30)} (`,
      ...listOf(some, 2, ({ node }) => nodeName(node)),
      ')',
    ]);
  return parts.length === 0 ? null : ['Restarts: ', ...joined(parts, '; '), '.'];
}

function affectedBlock({ affected }: Digest): AnyBlock | null {
  const uses = affected.map(
    (use) => `${versionTitle(use)} (upgrade to ${versionName(use.upgradeTo)})`,
  );
  return uses.length === 0 ? null : footnote(`Versions with a known leak: ${someOf(uses)}.`);
}

function upgradeBlock({ cluster, symptom, versions }: Upgrade): AnyBlock | null {
  // The oldest and the newest versions are the two ends of the upgrade.
  const shown = versions.length <= 5 ? versions : [...versions.slice(0, 2), ...versions.slice(-3)];
  return paragraph(
    [bold(`The fix, by version, in ${cluster}`), ' (', ...sentence(titleOf(symptom)), ')'],
    ...shown.map(({ version, ...proof }) => [code(versionName(version)), ` ${proofText(proof)}`]),
    moreLine(versions.length - shown.length, 'version'),
  );
}

/** With several clusters, each node is named `cluster/node`. */
function nodesWhere(
  views: readonly ClusterView[],
  fits: (status: NodeBrief) => boolean,
): NodeBrief[] {
  return views
    .flatMap(({ cluster, briefs }) =>
      briefs
        .filter(fits)
        .map((each) => (views.length === 1 ? each : { ...each, node: `${cluster}/${each.node}` })),
    )
    .sort(troubledFirst);
}

/** It goes without saying that a node's line is about its kubelet. */
function nameWith(node: NodeBrief, about: ComponentBrief | undefined): Line {
  if (!about || about === kubeletOf(node)) return nodeName(node.node);
  return [...nodeName(node.node), ` (${componentName(about.component)})`];
}

function suspectsLine(views: readonly ClusterView[]): Line | null {
  const isSuspect = ({ verdict }: ComponentBrief): boolean => verdict === 'suspect';
  const suspects = nodesWhere(views, (status) => status.components.some(isSuspect));
  const show = (node: NodeBrief): Line => nameWith(node, node.components.find(isSuspect));
  return suspects.length === 0
    ? null
    : [`${MARKS.watch} Suspect, not proven: `, ...listOf(suspects, 4, show)];
}

function returningLine(views: readonly ClusterView[]): Line | null {
  const dueAtMs = (node: NodeBrief): number =>
    kubeletOf(node).previousLeak?.dueAtMs ?? Number.MAX_SAFE_INTEGER;
  const show = (node: NodeBrief): Line =>
    nameWith(node, kubeletOf(node).previousLeak ? undefined : unfixedOf(node)[0]);
  const nodes = nodesWhere(views, mayLeakAgain).sort((a, b) => dueAtMs(a) - dueAtMs(b));
  if (nodes.length === 0) return null;
  const { dueAtMs: firstMs = null, endedAtMs = 0 } = { ...nodes[0]?.components[0].previousLeak };
  const isNear = firstMs !== null && firstMs - endedAtMs < FARTHEST_DUE_MS;
  return [
    `${MARKS.watch} Restarted, and the leak may come back: `,
    ...listOf(nodes, 4, show),
    ...(isNear ? ['. The next restart is needed by ', time(firstMs)] : []),
  ];
}

function unmeasuredLines({ views, silentLeaks }: Digest): Line[] {
  const unknown = nodesWhere(views, (node) => kubeletOf(node).verdict === 'unknown');
  const names = [
    ...silentLeaks.map(({ cluster, node, ageMs }) => [
      ...nodeName(views.length === 1 ? node : `${cluster}/${node}`),
      ` (leaking at its last answer, ${formatDuration(ageMs)} ago)`,
    ]),
    ...unknown.map(({ node }) => nodeName(node)),
  ];
  if (names.length === 0) return [];
  const list = [`${MARKS.unknown} Could not be measured: `, ...listOf(names, 4, (name) => name)];
  const [first] = unknown;
  if (!first) return [list];
  const label =
    silentLeaks.length > 0
      ? [...nodeName(first.node), ': ']
      : [unknown.length > 1 ? 'The first: ' : 'Why: '];
  return [list, [...label, ...sentence(briefReason(kubeletOf(first).summary))]];
}

/** The network's own words are in the table. */
function briefReason(summary: Summary): string {
  if (summary.kind === 'unmeasured') return summary.problem.brief ?? summary.problem.cause;
  return summaryText(summary, 'unknown');
}

function unreachableLines(views: readonly ClusterView[]): (Line | null)[] {
  const lines = views.flatMap(({ cluster, problem, measuredAtMs, briefs }): Line[] => {
    if (problem === null) return [];
    const stale = measuredAtMs !== null && briefs.length > 0;
    const shown = stale ? [' Last measured: ', time(measuredAtMs)] : [];
    return [['⚠️ ', bold(cluster), ': ', ...sentence(problem.cause), ...shown]];
  });
  return [...lines.slice(0, 3), moreLine(lines.length - 3, 'cluster')];
}

function measuredBlock({ views, counts, silentLeaks }: Digest): AnyBlock | null {
  const times = views.flatMap(({ measuredAtMs, problem }) => (problem ? [] : (measuredAtMs ?? [])));
  if (times.length === 0) return null;
  const atTime = time(Math.min(...times));
  if (silentLeaks.length === 0) return paragraph(['Measured: ', atTime]);
  const answered = counts.healthy + counts.suspect + counts.leak - silentLeaks.length;
  return paragraph([answered > 0 ? 'The others were measured: ' : 'Last tried: ', atTime]);
}

/** Null if there is no node to list. */
export function tableUpload({ views }: Digest): Upload | null {
  if (views.every(({ briefs }) => briefs.length === 0)) return null;
  const bytes = Buffer.from(toCsv(views));
  return { name: 'kubelets.csv', title: 'Every kubelet, worst first', altText: null, bytes };
}
