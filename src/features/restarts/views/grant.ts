import { theProgram } from '../../../core/node/node-process.ts';
import type { Plan } from '../../../core/node/outlook.ts';
import { nameOfCause } from '../../../core/node/snooze-name.ts';
import { keyOf } from '../../../core/node/target.ts';
import { formatBytes, formatCount, plural, truncate } from '../../../core/node/units.ts';
import { ACTIONS } from '../../../platform/slack/views/action-ids.ts';
import {
  actions,
  bold,
  bullets,
  button,
  code,
  footnote,
  joined,
  type Line,
  listOf,
  message,
  type View,
  notice,
  paragraph,
  person,
  prose,
  reply,
  time,
} from '../../../platform/slack/views/blocks.ts';
import { nodeName, sentence } from '../../nodes/index.ts';
import type { Grant, GrantNotice, GrantReport } from '../rules/grant.ts';
import { approvedBy, namesOf, secondPersonLine } from './offer.ts';
import { entriesBlock, standingCommand, totalsLines } from './plan.ts';

const MAX_LISTED = 10;

/** A standing approval in any state. It mentions nobody in its text, so it notifies nobody. */
export function grantView({ cluster, grant }: GrantReport, plan?: Plan): View {
  const { id, state } = grant;
  const isPending = state.kind === 'pending';
  const heading = {
    pending: `✋ A standing approval in ${cluster} needs approval`,
    active: `🔁 Restarting whenever needed in ${cluster}`,
    suspended: `⏸️ A standing approval in ${cluster} is suspended`,
    done: `⏹️ A standing approval in ${cluster} has ended`,
  }[state.kind];
  const isApproved = !isPending && grant.approvals.length > 0;
  return message(heading, [
    paragraph(
      [bold(heading), ...(isApproved ? [', ', ...approvedBy(grant)] : [])],
      ['Cause: ', ...sentence(grant.title), ' (', ...scopeLine(grant), ')'],
      ...stateLines(cluster, grant),
    ),
    plan ? entriesBlock(plan) : null,
    bullets(
      grant.latest
        .toReversed()
        .map(({ node, atMs, figures }) => [...nodeName(node), ' ', time(atMs), `: ${figures}`]),
    ),
    actions([
      isPending ? button('Approve', ACTIONS.approveStanding, id, { style: 'primary' }) : null,
      state.kind === 'done'
        ? null
        : button(isPending ? 'Not now' : 'End it', ACTIONS.endStanding, id),
    ]),
    footnote(`Standing approval ${id}`),
  ]);
}

function scopeLine({ cause, selector, untilMs }: Grant): Line {
  const where = selector === null ? [] : [' on ', code(truncate(selector, 80))];
  return [code(nameOfCause(cause)), ...where, ' until ', time(untilMs)];
}

function stateLines(cluster: string, grant: Grant): (Line | null)[] {
  const { state, nodes, unforeseen, plan, restarts, freedBytes } = grant;
  const tally = `${plural(restarts, 'restart')}${restarts > 0 ? `, which freed ${formatBytes(freedBytes)}` : ''}`;
  switch (state.kind) {
    case 'pending':
      return [
        [
          person(grant.requestedBy),
          ` asks that the bot restart ${theProgram(grant)} with no click, on any node that proves this leak and is within three days of evictions, or cannot wait. Every gate applies, and a hazard still asks a person.`,
        ],
        [
          `It covers ${plural(nodes, 'node')} now, of which ${formatCount(plan.nodes)} would not last until then.`,
        ],
        unforeseen > 0 ? [`There is no forecast yet for ${plural(unforeseen, 'node')}.`] : null,
        ...totalsLines(plan),
        secondPersonLine(grant),
      ];
    case 'active':
      return [
        [
          `So far: ${tally}. It speaks up in this thread only if it needs a person, and before it ends.`,
        ],
      ];
    case 'suspended':
      return [prose(state.reason), [`It made ${tally}. `, ...renewal(cluster, grant)]];
    case 'done':
      return [
        state.by ? [person(state.by), ' ended it.'] : prose(state.reason),
        grant.approvals.length > 0 ? [`It made ${tally}.`] : null,
      ];
  }
}

function renewal(cluster: string, grant: Grant): Line {
  return ['To go on, approve a new one: ', standingCommand(cluster, grant)];
}

/** For its thread. Only a notice that needs a person names anyone. */
export function grantNoticeView({ cluster, grant }: GrantReport, news: GrantNotice): View {
  const name = `The standing approval for ${nameOfCause(grant.cause)} in ${cluster}`;
  if (news.kind === 'expiring') {
    return reply(`${name} ends soon.`, [
      `${name} ends on `,
      time(grant.untilMs),
      '. ',
      ...renewal(cluster, grant),
    ]);
  }
  const approvers = grant.approvals.map(({ by }) => by);
  const called = joined(
    approvers.map((by) => [person(by)]),
    ' ',
  );
  if (news.kind === 'stopped') {
    const heading = `⚠️ ${name} has stopped`;
    return message(
      heading,
      [paragraph([bold(heading), ' ', ...called], prose(news.reason), renewal(cluster, grant))],
      approvers,
    );
  }
  const heading = `✋ ${plural(news.count, 'node')} in ${cluster} ${news.count === 1 ? 'needs' : 'need'} a person`;
  const more = news.count - news.nodes.length;
  return message(
    heading,
    [
      paragraph([bold(heading), ' ', ...called], [`${name} cannot restart these, which are due:`]),
      bullets([
        ...news.nodes.map(({ node, problem }) => [
          ...nodeName(node),
          ' ',
          ...prose(truncate(`${problem.cause} ${problem.next}`, 600)),
        ]),
        ...(more > 0 ? [[`and ${formatCount(more)} more`]] : []),
      ]),
      actions(
        news.nodes.map(({ node }, index) =>
          button(`Check ${truncate(node, 60)}`, `${ACTIONS.check}.${index}`, keyOf(cluster, node)),
        ),
      ),
    ],
    approvers,
  );
}

/** For a digest and for the list. People are named as text, so that a daily digest pings nobody. */
export function grantLine({ cluster, grant }: GrantReport): Line {
  const { kind } = grant.state;
  const status =
    kind === 'pending'
      ? 'waiting for approval'
      : `${kind === 'suspended' ? 'suspended' : `given by ${namesOf(grant.approvals)}`}, ${plural(grant.restarts, 'restart')} so far`;
  return [
    `${kind === 'active' ? '🔁' : '⏸️'} Standing approval in ${cluster}: `,
    ...scopeLine(grant),
    `; ${status}`,
  ];
}

export function grantListView(grants: readonly GrantReport[], usage: string): View {
  if (grants.length === 0) return notice('There is no standing approval here.', usage);
  const hidden = grants.length - MAX_LISTED;
  return reply(
    plural(grants.length, 'standing approval'),
    ...grants.slice(0, MAX_LISTED).map(grantLine),
    hidden > 0 ? [`and ${hidden} more`] : null,
    prose(usage),
  );
}

export function grantsEndedView(ended: readonly GrantReport[], by: string): View {
  const names = ended.map(({ cluster, grant }) => `${cluster}/${nameOfCause(grant.cause)}`);
  return reply(`Ended ${plural(ended.length, 'standing approval')}.`, [
    '⏹️ ',
    person(by),
    ` ended ${plural(ended.length, 'standing approval')}: `,
    ...listOf(names, 5, (name) => [code(name)]),
    '. Restarts take a click again; one that is under way runs to its end.',
  ]);
}
