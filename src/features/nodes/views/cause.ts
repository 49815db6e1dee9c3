import { type Leak, UNCLASSIFIED } from '../../../core/node/diagnosis.ts';
import { formatBytes, formatCount, plural, truncate } from '../../../core/node/units.ts';
import { MARKS, verdictClause } from '../../../core/words/headline.ts';
import { capitalised, evictionsText } from '../../../core/words/phrases.ts';
import { findClientText, remedyText } from '../../../core/words/remedies.ts';
import { leakPhrase } from '../../../core/words/summary.ts';
import {
  bold,
  code,
  joined,
  type Line,
  link,
  listOf,
  prose,
} from '../../../platform/slack/views/blocks.ts';
import type { CauseGroup, Leaking, VersionShare } from '../rules/causes.ts';

// Together these keep a cause under 1,500 characters, whatever the cluster and the catalogue say.
const MAX_NAME = 64;
const MAX_VERSION = 32;
const MAX_SENTENCE = 200;

const MAX_PHRASE = 300;
const MAX_VERSIONS = 3;

export function nodeName(name: string): Line {
  return [code(truncate(name, MAX_NAME))];
}

export function versionName(version: string | null): string {
  return truncate(version ?? 'an unknown version', MAX_VERSION);
}

export function sentence(text: string): Line {
  return prose(truncate(text, MAX_SENTENCE));
}

/** "41 nodes on v1.36.1 have the same leak: upgrade to v1.36.3". */
export function headlineOf({ nodes, versions }: CauseGroup): string {
  const [{ node, leak }] = nodes;
  if (leak.component) {
    const where = nodes.length === 1 ? truncate(node, MAX_NAME) : plural(nodes.length, 'node');
    // Each node's pod has a name of its own.
    const component = { ...leak.component, name: leak.component.family ?? leak.component.name };
    return `${where}: ${verdictClause({ component, verdict: 'leak' })}`;
  }
  const on =
    versions.length === 1 ? versionName(nodes[0].version) : plural(versions.length, 'version');
  const [has, have] = nodes[0].verdict === 'leak' ? ['has', 'have'] : ['may have', 'may have'];
  const what =
    nodes.length === 1
      ? `${truncate(node, MAX_NAME)} on ${on} ${has} a leak`
      : `${plural(nodes.length, 'node')} on ${on} ${have} ${isNamed(leak) ? 'the same leak' : 'a leak'}`;
  const target = soleUpgrade(versions);
  return target === null ? what : `${what}: upgrade to ${versionName(target)}`;
}

export function causeLines(
  group: CauseGroup,
  { prefix = '', withCluster = true } = {},
): (Line | null)[] {
  const { cluster, nodes, severity, versions } = group;
  const { url, cure, restartHelps, component } = nodes[0].leak;
  return [
    [
      `${MARKS[severity === 'none' ? 'low' : severity]} `,
      bold(prefix + headlineOf(group)),
      ...(withCluster ? [` · ${truncate(cluster, MAX_NAME)}`] : []),
    ],
    component
      ? growthLine(nodes[0])
      : [
          ...prose(truncate(capitalised(leakPhrase(nodes[0].leak)), MAX_PHRASE)),
          ...(url === null ? [] : [' (', link(url, 'upstream report'), ')']),
        ],
    stakesOf(group),
    remedyLine(nodes[0].leak, nodes[0].node),
    versions.length > 1 ? listOf(versions, MAX_VERSIONS, versionShare) : null,
    cure !== null && (restartHelps === false || soleUpgrade(versions) === null)
      ? sentence(cure)
      : null,
    nodes.length > 1 ? ['Worst: ', ...listOf(nodes, 3, ({ node }) => nodeName(node))] : null,
  ];
}

function remedyLine({ component, symptom }: Leak, node: string): Line | null {
  if (component) return prose(remedyText(component, node, false));
  return symptom.kind === 'held-streams' ? prose(findClientText(symptom.stream)) : null;
}

function growthLine({ node, rssBytes, growth: pace, version, leak }: Leaking): Line {
  const growth = pace === null ? '' : `, and gains ${formatBytes(pace.bytesPerDay)} a day`;
  const hint =
    leak.upgradeTo === null
      ? ''
      : ` ${versionName(version)} has known leaks: upgrade to ${versionName(leak.upgradeTo)}.`;
  return ['On ', ...nodeName(node), ` it is at ${formatBytes(rssBytes ?? 0)}${growth}.${hint}`];
}

function isNamed({ id, site }: Leak): boolean {
  return id !== UNCLASSIFIED || site !== null;
}

function soleUpgrade(versions: readonly VersionShare[]): string | null {
  const target = versions[0]?.upgradeTo ?? null;
  return versions.every(({ upgradeTo }) => upgradeTo === target) ? target : null;
}

function versionShare({ version, nodes, upgradeTo }: VersionShare): Line {
  const advice = upgradeTo === null ? '' : ` (upgrade to ${versionName(upgradeTo)})`;
  return [`${formatCount(nodes)} on ${versionName(version)}${advice}`];
}

function stakesOf({ severity, leakedBytes, firstEviction, nodes }: CauseGroup): Line {
  const parts: Line[] = [[`Severity ${severity}`]];
  if (leakedBytes !== null) parts.push([`${formatBytes(leakedBytes)} wasted`]);
  if (firstEviction !== null) {
    const where = nodes.length > 1 ? [', on ', ...nodeName(firstEviction.node)] : [];
    parts.push([evictionsText(firstEviction.inMs), ...where]);
  }
  return joined(parts, ' · ');
}
