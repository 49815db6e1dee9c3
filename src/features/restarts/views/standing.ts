import { theProgram } from '../../../core/node/node-process.ts';
import { nameOfCause } from '../../../core/node/cause.ts';
import { formatBytes, formatCount, plural, truncate } from '../../../core/node/units.ts';
import { ACTIONS } from '../../../platform/slack/views/action-ids.ts';
import {
  actions,
  bold,
  bullets,
  button,
  code,
  footnote,
  type Line,
  listOf,
  message,
  notice,
  paragraph,
  person,
  prose,
  reply,
  time,
  type View,
} from '../../../platform/slack/views/blocks.ts';
import { nodeName, sentence } from '../../nodes/index.ts';
import { isOver, type StandingApproval } from '../rules/approval.ts';
import type { StandingReport } from '../rules/report.ts';
import { consentersOf, exclusionLines, headLine, secondPersonLine } from './lines.ts';
import { entriesBlock, standingCommand, totalsLines } from './plan.ts';

const MAX_LISTED = 10;
const MAX_LATEST = 3;

/** A standing approval in any state. It mentions nobody in its text, so it notifies nobody. */
export function standingView(report: StandingReport): View {
  const { id, cluster, state, title, plan, tally } = report;
  const headings: Partial<Record<typeof state.kind, string>> = {
    pending: `✋ A standing approval in ${cluster} needs approval`,
    active: `🔁 Restarting whenever needed in ${cluster}`,
    suspended: `⏸️ A standing approval in ${cluster} is suspended`,
  };
  const heading = headings[state.kind] ?? `⏹️ A standing approval in ${cluster} has ended`;
  const isOffer = state.kind === 'pending';
  return message(heading, [
    paragraph(
      // "Has ended, approved by" would read as if they had approved its end.
      state.kind === 'active' ? headLine(heading, report) : [bold(heading)],
      ['Cause: ', ...sentence(title), ' (', ...scopeLine(report), ')'],
      ...stateLines(report),
    ),
    isOffer ? entriesBlock(plan.entries, plan.length) : null,
    bullets(
      tally.latest
        .slice(-MAX_LATEST)
        .toReversed()
        .map(({ node, atMs, text }) => [...nodeName(node), ' ', time(atMs), `: ${text}`]),
    ),
    actions([
      isOffer ? button('Approve', ACTIONS.approveStanding, id, { style: 'primary' }) : null,
      isOver(report) ? null : button(isOffer ? 'Not now' : 'End it', ACTIONS.endStanding, id),
    ]),
    footnote(`Standing approval ${id}`),
  ]);
}

function scopeLine({ cause, selector, untilMs }: StandingApproval): Line {
  const where = selector === null ? [] : [' on ', code(truncate(selector, 80))];
  return [code(nameOfCause(cause)), ...where, ' until ', time(untilMs)];
}

function stateLines(report: StandingReport): (Line | null)[] {
  const { state, requestedBy, consents, leftOut, unforeseen, plan } = report;
  const { nodes, restarted, freedBytes } = report.tally;
  const tally = `${plural(restarted, 'restart')}${restarted > 0 ? `, which freed ${formatBytes(freedBytes)}` : ''}`;
  switch (state.kind) {
    case 'pending':
      return [
        [
          requestedBy ? person(requestedBy) : 'Someone',
          ` asks that the bot restart ${theProgram(report)} with no click, on any node that proves this leak and is within three days of evictions, or cannot wait. Every gate applies, and a hazard still asks a person.`,
        ],
        [
          `It covers ${plural(nodes, 'node')} now, of which ${formatCount(plan.nodes)} would not last until then.`,
        ],
        ...exclusionLines('✋ It needs a person for ', leftOut),
        unforeseen > 0 ? [`There is no forecast yet for ${plural(unforeseen, 'node')}.`] : null,
        ...totalsLines(plan),
        secondPersonLine(consents),
      ];
    case 'active':
      return [
        [
          `So far: ${tally}. It speaks up in this thread only if it needs a person, and before it ends.`,
        ],
      ];
    case 'suspended':
      return [prose(state.reason ?? ''), [`It made ${tally}. `, ...renewalLine(report)]];
    default:
      return [
        state.by ? [person(state.by), ' ended it.'] : prose(state.reason ?? ''),
        consents.length > 0 ? [`It made ${tally}.`] : null,
      ];
  }
}

export function renewalLine(report: StandingReport): Line {
  return ['To go on, approve a new one: ', standingCommand(report.cluster, report)];
}

/** For a digest and for the list. People are named as text, so that a daily digest pings nobody. */
export function standingLine(report: StandingReport): Line {
  const { cluster, consents, tally } = report;
  const { kind } = report.state;
  const status =
    kind === 'pending'
      ? 'waiting for approval'
      : `${kind === 'suspended' ? 'suspended' : `given by ${consentersOf(consents)}`}, ${plural(tally.restarted, 'restart')} so far`;
  return [
    `${kind === 'active' ? '🔁' : '⏸️'} Standing approval in ${cluster}: `,
    ...scopeLine(report),
    `; ${status}`,
  ];
}

export function standingListView(reports: readonly StandingReport[], usage: string): View {
  if (reports.length === 0) return notice('There is no standing approval here.', usage);
  const hidden = reports.length - MAX_LISTED;
  return reply(
    plural(reports.length, 'standing approval'),
    ...reports.slice(0, MAX_LISTED).map(standingLine),
    hidden > 0 ? [`and ${hidden} more`] : null,
    prose(usage),
  );
}

export function standingEndedView(ended: readonly StandingReport[], by: string): View {
  const names = ended.map(({ cluster, cause }) => `${cluster}/${nameOfCause(cause)}`);
  return reply(`Ended ${plural(ended.length, 'standing approval')}.`, [
    '⏹️ ',
    person(by),
    ` ended ${plural(ended.length, 'standing approval')}: `,
    ...listOf(names, 5, (name) => [code(name)]),
    '. Restarts take a click again; one that is under way runs to its end.',
  ]);
}
