import type { AnyBlock } from '@slack/types';
import { groupBy } from '../../../core/node/group-by.ts';
import {
  type Plan,
  type PlanEntry,
  type PlanTotals,
  type Shortfall,
  totalsOf,
} from '../../../core/node/outlook.ts';
import { nameOfCause } from '../../../core/node/cause.ts';
import { formatCount, isoTime, plural, truncate } from '../../../core/node/units.ts';
import {
  bold,
  bullets,
  code,
  footnote,
  type Line,
  listOf,
  message,
  paragraph,
  prose,
  type Span,
  time,
  type Upload,
  type View,
} from '../../../platform/slack/views/blocks.ts';
import { csvOf, type Doubts, nodeName } from '../../nodes/index.ts';
import type { StandingApproval } from '../rules/approval.ts';
import { MAX_ENTRIES_SHOWN } from '../rules/standing/plan.ts';
import type { ClusterPlan } from '../standing/standing-service.ts';

const SHORTFALL_TEXTS: Readonly<Record<Shortfall, string>> = {
  'no-restart': 'no restart that the bot may make helps. Check one for what does.',
  gated: 'a gate keeps the bot from restarting them. Check one to see which.',
  'frees-little': 'a restart frees too little. Check one for what holds its memory.',
  caps: 'the leak is back sooner than `RESTART_COOLDOWN` and `RESTART_DAILY_CAP` allow a restart.',
  windows:
    'the restarts do not fit in time. Widen `RESTART_WINDOWS`, or raise `ROLLOUT_CONCURRENCY` and `RESTART_CONCURRENCY`.',
};

const DOUBT_TEXTS: Readonly<Record<keyof Doubts, string>> = {
  unforeseen: 'With a leak, now or before a restart, and no forecast yet',
  troubled: 'In trouble now',
  suspect: 'May be leaking',
  unmeasured: 'Not measured',
};

export function planView(of: ClusterPlan): View {
  const { cluster, selector, plan, nodes, doubts, problem, holdup, covered } = of;
  const totals = totalsOf(plan);
  const doubtLines = Object.entries(DOUBT_TEXTS).flatMap(([kind, label]): Line[] => {
    const names = doubts[kind as keyof Doubts];
    return names.length === 0 ? [] : [[`${label}: `, ...listOf(names, 4, nodeName)]];
  });
  const isSure = doubtLines.length === 0 && !problem && nodes > 0;
  const where = `in ${cluster}${selector === null ? '' : ` with ${truncate(selector, 80)}`}`;
  const heading =
    totals.nodes > 0
      ? `${totals.shortfalls.length > 0 ? '🔴' : '🟡'} ${formatCount(totals.nodes)} of ${plural(nodes, 'node')} ${where} will not last`
      : isSure
        ? `✅ Every node ${where} should last`
        : `❓ It is not known whether every node ${where} will last`;
  return message(heading, [
    paragraph(
      [bold(heading), ' until ', time(plan.untilMs)],
      ...(totals.nodes > 0 ? totalsLines(totals) : []),
      nodes === 0 && !problem ? ['There are no such nodes.'] : null,
      problem && prose(`⚠️ The verdicts are not up to date. ${problem.cause}`),
      holdup && totals.restarts > 0 ? prose(`⚠️ ${holdup.cause} ${holdup.next}`) : null,
    ),
    entriesBlock(plan.entries),
    paragraph(...doubtLines),
    paragraph(...(covered && !holdup ? standingHints(cluster, plan, covered, selector) : [])),
    footnote('By the earliest that each forecast allows, if loads stay as they are.'),
  ]);
}

export function totalsLines({ restarts, firstDueAtMs, shortfalls }: PlanTotals): Line[] {
  const verb = shortfalls.length > 0 ? 'The plan has' : 'Getting there takes';
  return [
    firstDueAtMs === null
      ? []
      : [`${verb} about ${plural(restarts, 'restart')}, the first on `, time(firstDueAtMs), '.'],
    ...shortfalls.map(({ kind, nodes }) =>
      prose(
        `⚠️ On ${plural(nodes, 'node')} pods could be evicted all the same: ${SHORTFALL_TEXTS[kind]}`,
      ),
    ),
  ];
}

/** `entries` are the first of `length`. */
export function entriesBlock(entries: Plan['entries'], length = entries.length): AnyBlock | null {
  const hidden = length - MAX_ENTRIES_SHOWN;
  const lineOf = ({ node, evictionAtMs, firstDueAtMs, restarts, shortfall }: PlanEntry): Line => [
    ...nodeName(node),
    ' evictions from ',
    time(evictionAtMs),
    ...(firstDueAtMs === null
      ? []
      : ['; due ', time(firstDueAtMs), `, ${plural(restarts, 'restart')}`]),
    ...(shortfall ? [' ⚠️'] : []),
  ];
  return bullets([
    ...entries.slice(0, MAX_ENTRIES_SHOWN).map(lineOf),
    ...(hidden > 0 ? [[`and ${formatCount(hidden)} more, in the file`]] : []),
  ]);
}

function standingHints(
  cluster: string,
  { entries }: Plan,
  covered: readonly string[],
  selector: string | null,
): Line[] {
  const planned = entries.filter(({ restarts }) => restarts > 0);
  return [...groupBy(planned, ({ cause }) => cause)].slice(0, 3).map(([cause, on]) => {
    const nodes = listOf(on, 2, ({ node }) => nodeName(node));
    return covered.includes(cause)
      ? ['A standing approval covers ', ...nodes, ' until then.']
      : ['To approve ahead for ', ...nodes, ': ', standingCommand(cluster, { cause, selector })];
  });
}

export function standingCommand(
  cluster: string,
  { cause, selector }: Pick<StandingApproval, 'cause' | 'selector'>,
): Span {
  const picked = selector === null ? '' : ` -l ${truncate(selector, 200)}`;
  return code(`/kubelet-check auto-restart ${cluster}/${nameOfCause(cause)} until DATE${picked}`);
}

/** Null where the message lists every entry. */
export function planUpload({ entries }: Plan): Upload | null {
  if (entries.length <= MAX_ENTRIES_SHOWN) return null;
  const iso = (atMs: number | null): string | null => (atMs === null ? null : isoTime(atMs));
  const csv = csvOf([
    ['node', 'leak', 'earliest_eviction', 'first_due', 'restarts', 'shortfall'],
    ...entries.map((entry) => [
      entry.node,
      nameOfCause(entry.cause),
      iso(entry.evictionAtMs),
      iso(entry.firstDueAtMs),
      entry.restarts,
      entry.shortfall,
    ]),
  ]);
  const title = 'Every node that will not last';
  return { name: 'plan.csv', title, altText: null, bytes: Buffer.from(csv) };
}
