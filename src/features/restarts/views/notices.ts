import { nameOfCause } from '../../../core/node/cause.ts';
import type { Problem } from '../../../core/node/problem.ts';
import { keyOf } from '../../../core/node/target.ts';
import { formatCount, plural, someOf, truncate } from '../../../core/node/units.ts';
import { ACTIONS } from '../../../platform/slack/views/action-ids.ts';
import {
  actions,
  bold,
  bullets,
  button,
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
import { notifying, shortName } from '../../../platform/slack/views/notifying.ts';
import { nodeName } from '../../nodes/index.ts';
import type { Paused, Resumed } from '../decision-service.ts';
import type { Notice } from '../rules/ledger.ts';
import { type ApprovalReport, nodesOf, type StandingReport } from '../rules/report.ts';
import { describeOutcome } from '../rules/restart-outcome.ts';
import { approvedBy, mentionsOf } from './lines.ts';
import { haltAdvice } from './restart.ts';
import { renewalLine } from './standing.ts';

// The messages that call a person, or tell of a pause. Each is a post of its own, since an edit notifies nobody.

export function approverCallView(report: ApprovalReport, approvers: readonly string[]): View {
  const needs = `needs ${report.consents.length > 0 ? 'a second' : 'an'} approver`;
  if (report.scope === 'cause')
    return notifying(approvers, notice(`✋ A standing approval in ${report.cluster} ${needs}.`));
  const nodes = nodesOf(report);
  return notifying(
    approvers,
    message(`A restart of ${someOf(nodes)} ${needs}`, [
      paragraph(['✋ The restart of ', ...listOf(nodes, 3, nodeName), ` ${needs}.`]),
    ]),
  );
}

export function haltView(cluster: string, failure: Notice & { kind: 'failed' }): View {
  const { node, consents } = failure;
  const why = describeOutcome(failure, failure);
  return message(
    `Critical · ${shortName(node)} needs a person now. ${why}`,
    [
      paragraph(
        [bold(`🚨 ${node} needs a person now`)],
        consents.length > 0 ? ['Its restart was ', ...approvedBy(consents), '.'] : null,
        prose(why),
        haltAdvice(cluster, failure),
      ),
    ],
    consents.map(({ by }) => by),
  );
}

export function lossView({ cause, next }: Problem, pausedBy: string | null): View {
  return reply(
    `🚨 ${cause}`,
    ['🚨 ', ...prose(cause)],
    pausedBy ? [person(pausedBy), ' had paused them.'] : null,
    [
      'No earlier approval counts, standing ones included. Earlier restart messages may never be updated.',
    ],
    prose(next),
  );
}

/** For the thread of a standing approval. Only a notice that needs a person names anyone. */
export function standingNoticeView(
  report: StandingReport,
  news: Notice & { kind: 'expiring' | 'stopped' | 'stuck' },
): View {
  const { cluster } = report;
  const name = `The standing approval for ${nameOfCause(report.cause)} in ${cluster}`;
  if (news.kind === 'expiring') {
    return reply(`${name} ends soon.`, [
      `${name} ends on `,
      time(report.untilMs),
      '. ',
      ...renewalLine(report),
    ]);
  }
  const approvers = report.consents.map(({ by }) => by);
  const called = mentionsOf(report.consents, ' ');
  if (news.kind === 'stopped') {
    const heading = `⚠️ ${name} has stopped`;
    return message(
      heading,
      [paragraph([bold(heading), ' ', ...called], prose(news.reason), renewalLine(report))],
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

/** For a message that Slack did not let the bot edit until the ledger had let go of its subject. */
export function noRecordView(cluster: string, id: string): View {
  return notice(
    `The bot no longer has a record of approval ${id} in ${cluster}, and will restart nothing on it.`,
    '`/kubelet-check history` shows how it ended.',
  );
}

export function pausedView({ clusters, wereNamed }: Paused, by: string): View {
  const name = wereNamed && clusters.length === 1 ? ` ${clusters[0]}` : '';
  return announcement(`⏸️ Restarts in ${someOf(clusters, 5)} are paused`, by, [
    `One that is under way will finish. An approver can type \`/kubelet-check resume${name}\`.`,
  ]);
}

/** A `Problem` if nothing was resumed, which only the person who asked needs to hear. */
export function resumedView(results: readonly Resumed[], by: string): View | Problem {
  const halts = results.flatMap(({ cluster, resumed, haltedBy }) => {
    if (haltedBy === null) return [];
    return resumed
      ? `That lifts the halt after \`${haltedBy}\`.`
      : `${cluster} stays halted because of \`${haltedBy}\`, until \`/kubelet-check resume ${cluster}\`.`;
  });
  const namesOf = (some: readonly Resumed[]): string => {
    const names = some.map(({ cluster }) => cluster);
    return someOf(names, 5);
  };
  const resumed = results.filter((result) => result.resumed);
  if (resumed.length > 0) {
    return announcement(`▶️ Restarts in ${namesOf(resumed)} are resumed`, by, halts.slice(0, 5));
  }
  const cause = halts.join(' ') || `Restarts in ${namesOf(results)} are neither paused nor halted.`;
  return { code: 'not-resumed', cause, next: 'Nothing was changed.' };
}

function announcement(title: string, by: string, notes: readonly string[]): View {
  return message(title, [paragraph([bold(title), ' by ', person(by)], ...notes.map(prose))]);
}
