import { minBy, uniq } from 'es-toolkit/array';
import pMap from 'p-map';
import { poolLabelsOf, poolOf } from '../../core/diagnosis/cohort/member.ts';
import type { Account } from '../../core/node/account.ts';
import { toAccount } from '../../core/node/divide-memory.ts';
import { groupBy } from '../../core/node/group-by.ts';
import type { NodeInfo } from '../../core/node/node.ts';
import { isUnwell, kubeletOf, type NodeBrief } from '../../core/node/report.ts';
import { EMPTY_SNAPSHOT } from '../../core/node/snapshot.ts';
import {
  DAY_MS,
  formatBytes,
  formatDuration,
  MIB,
  MINUTE_MS,
  plural,
  SECOND_MS,
  truncate,
} from '../../core/node/units.ts';
import { MARKS } from '../../core/words/headline.ts';
import type { List, Swept } from './list.ts';
import {
  type Amounts,
  ENOUGH_MS,
  inflatesDaemons,
  type Sizing,
  sizingOf,
  totalOf,
} from './rules/reservation.ts';

/** Daemons grow with their pods, so a pool's busiest nodes stand for it. */
const MAX_SAMPLED = 10;
const LOOK_BACK_MS = 7 * DAY_MS;

/** Nodes of one role and size. */
interface Pool {
  readonly name: string;
  readonly nodes: number;
  readonly capacityBytes: number | null;
  /** How many are left out of the sizing, since something outside their pods leaks or may. */
  readonly leaking: number;
  /** Null where no kubelet's configuration could be read. */
  readonly reserved: Amounts | null;
  readonly sizing: Sizing | null;
}

export const RESERVATIONS: List<Pool> = {
  field: 'pools',
  async rowsOf(swept) {
    const pools = groupBy(await swept.cluster.nodes.recent(MINUTE_MS), poolOf);
    const briefs = new Map(swept.briefs.map((brief) => [brief.node, brief]));
    return pMap(pools.values(), (nodes) => measure(swept, nodes, briefs), { concurrency: 2 });
  },
  title(clusters) {
    const pools = clusters.flatMap(({ rows }) => rows);
    const { length } = pools.filter(isShort);
    const compared = pools.filter(({ reserved, sizing }) => reserved && sizing).length;
    if (length > 0) return `Too little is reserved in ${length} of ${plural(pools.length, 'pool')}`;
    return compared === 0
      ? "No pool's reservation could be compared with its use"
      : `Enough is reserved in ${compared} of ${plural(pools.length, 'pool')}${compared < pools.length ? '. The rest could not be compared' : ''}`;
  },
  entryOf: (pool) => ({
    mark: isShort(pool) ? MARKS.low : pool.reserved && pool.sizing ? null : MARKS.unknown,
    heading: `${truncate(pool.name, 80) || 'no pool label'}: ${plural(pool.nodes, 'node')} of ${formatBytes(pool.capacityBytes ?? 0)}`,
    lines: linesOf(pool),
  }),
  footnote: () =>
    'The advice is the peak and a quarter more, with 100 MiB for the kernel. Only the sum of the two limits what is scheduled. Set it on new nodes: a kubelet that restarts with a larger reservation can evict pods.',
};

async function measure(
  swept: Swept,
  nodes: readonly [NodeInfo, ...NodeInfo[]],
  briefs: ReadonlyMap<string, NodeBrief>,
): Promise<Pool> {
  const known = nodes.flatMap((node) => {
    const brief = briefs.get(node.name);
    return brief && kubeletOf(brief).verdict !== 'unknown' ? { node, brief } : [];
  });
  const sound = known.filter(({ brief }) => !mayLeak(brief));
  const sampled = sound
    .toSorted((a, b) => (kubeletOf(b.brief).pods ?? 0) - (kubeletOf(a.brief).pods ?? 0))
    .slice(0, MAX_SAMPLED);
  const [accounts, configs] = await Promise.all([
    Promise.all(sampled.map(({ node }) => accountsOf(swept, node))),
    Promise.all(
      known
        .slice(0, MAX_SAMPLED)
        .map(({ node }) => swept.cluster.source.config(node).catch(() => null)),
    ),
  ]);
  const reservations = configs.flatMap((config) => config?.reserved ?? []);
  return {
    name: uniq(poolLabelsOf(nodes[0])).join(', '),
    nodes: nodes.length,
    capacityBytes: nodes[0].capacityBytes,
    leaking: known.length - sound.length,
    reserved: minBy(reservations, totalOf) ?? null,
    sizing: sizingOf(accounts),
  };
}

/** A leak that a restart has freed counts too, since it is growing back. */
function mayLeak({ cause, components }: NodeBrief): boolean {
  const daemons = components.filter(({ component }) => component.id !== 'pod');
  return inflatesDaemons(cause) || daemons.some((each) => isUnwell(each) || each.previousLeak);
}

/** Those since the node's daemons were last unwell, and one of just now. */
async function accountsOf({ cluster, nodes, nowMs }: Swept, node: NodeInfo): Promise<Account[]> {
  const [history, survey] = await Promise.all([
    nodes.history({ cluster: cluster.name, node: node.name }).catch(() => null),
    cluster.source.survey(node, 'account'),
  ]);
  const unwell = history?.episodes.filter(({ report }) => mayLeak(report)) ?? [];
  const sinceMs = Math.max(nowMs - LOOK_BACK_MS, ...unwell.map(({ lastMs }) => lastMs));
  const now = toAccount({ ...EMPTY_SNAPSHOT, ...survey, nodeName: node.name, observedAtMs: nowMs });
  return [...(history?.accounts ?? []), ...(now ? [now] : [])].filter(({ atMs }) => atMs > sinceMs);
}

function isShort({ reserved, sizing }: Pool): boolean {
  return !!reserved && !!sizing && totalOf(reserved) < totalOf(sizing.used);
}

function linesOf({ reserved, sizing, leaking }: Pool): string[] {
  const amounts = (each: Amounts): string =>
    `${formatBytes(totalOf(each))} (kube ${formatBytes(each.kubeBytes)}, system ${formatBytes(each.systemBytes)})`;
  const has = reserved
    ? `Reserved: ${totalOf(reserved) === 0 ? 'nothing' : amounts(reserved)}.`
    : "Reserved: not known, since no kubelet's configuration could be read.";
  const leftOut =
    leaking > 0 ? ` Left out, for a leak or a suspected one: ${plural(leaking, 'node')}.` : '';
  if (!sizing) return [has, `No sound node could be measured, so no size is advised.${leftOut}`];
  const { used, basis, hasRuntime } = sizing;
  const spanMs = basis.seconds * SECOND_MS;
  const when = spanMs < 5 * MINUTE_MS ? 'at one moment' : `over ${formatDuration(spanMs)}`;
  return [
    `${has} Used at most: ${amounts(used)}.`,
    adviceOn(sizing, reserved, spanMs >= ENOUGH_MS),
    `From ${plural(basis.nodes, 'node')} with up to ${plural(basis.pods, 'pod')}, ${when}.${leftOut}${hasRuntime ? '' : ' The runtime has no figure of its own, and counts as system.'}`,
  ];
}

/** A short look can show that a reservation is too small, and never that it is too large. */
function adviceOn({ advised }: Sizing, reserved: Amounts | null, hasSeenPeak: boolean): string {
  const values = `\`kubeReserved: {memory: ${advised.kubeBytes / MIB}Mi}\` and \`systemReserved: {memory: ${advised.systemBytes / MIB}Mi}\``;
  const tooFew = 'Under a day of figures can miss the peak';
  if (reserved && totalOf(reserved) >= totalOf(advised)) {
    return hasSeenPeak
      ? `That is enough. At this load, ${values} would do.`
      : `That is enough so far. ${tooFew}, so do not lower it.`;
  }
  return hasSeenPeak ? `Set ${values}.` : `Set at least ${values}. ${tooFew}.`;
}
