import { badCommand } from '../../../core/node/problem.ts';
import type { RestartReport } from '../rules/restart-offer.ts';
import { ACTIONS } from '../../../platform/slack/views/action-ids.ts';
import type { Message } from '../../../platform/slack/views/blocks.ts';
import { choiceView, explainResolution } from '../../nodes/views/choices.ts';
import { OUTCOME_BY_DM } from '../../../platform/slack/views/notices.ts';
import { reportView } from '../views/restart-report.ts';
import { rolloutAskedView, rolloutUpload } from '../views/rollout-offer.ts';
import type { Shown } from '../restart-requests.ts';
import type { Asked } from '../restart-service.ts';
import type { UseCases } from '../../../wiring/use-cases.ts';
import { callApprovers } from './call-approvers.ts';
import type { Conversation } from '../../../platform/slack/conversation.ts';
import type { Posted } from '../../../platform/slack/messenger.ts';
import type { Command } from '../../../platform/slack/parse-command.ts';

/** `restart NODE… [--runtime]` and `restart NODE [--runtime] --now REASON` */
export async function restartCommand(
  useCases: UseCases,
  conversation: Conversation,
  { names, component, emergency, isImplied }: Command & { kind: 'restart'; isImplied: boolean },
): Promise<void> {
  const asked = await useCases.restarts.ask(conversation.person, names, {
    component,
    emergency,
    isImplied,
  });
  if (asked.kind === 'unresolved' && (names.length > 1 || emergency || component)) {
    // A button could not carry the other names or the options.
    throw badCommand(
      explainResolution(asked.typed, asked.resolution).cause,
      'Nothing was asked for. Type it again with every name in full, as `CLUSTER/NODE`.',
    );
  }
  await showAsked(useCases, conversation, asked);
}

export async function showAsked(
  useCases: UseCases,
  conversation: Conversation,
  asked: Asked,
): Promise<void> {
  if (asked.kind === 'unresolved') {
    return conversation.whisper(choiceView(asked.typed, asked.resolution, ACTIONS.askRestart));
  }
  if (asked.kind === 'request') {
    const { report } = asked;
    if (report.item.state.kind !== 'pending' || report.item.approvals.length > 0) {
      return postStatus(useCases, conversation, report);
    }
    const posted = await postOffer(useCases, conversation, reportView(report), report);
    return callForReport(useCases, conversation, report, posted?.ts ?? null);
  }
  const item = asked.offer.ok ? asked.offer.value.rollout : null;
  const view = rolloutAskedView(asked, conversation.person.userId);
  const posted = await postOffer(useCases, conversation, view, { cluster: asked.cluster, item });
  const list = asked.offer.ok ? rolloutUpload(asked.offer.value) : null;
  if (posted && list) await conversation.upload(posted.ts, [list]);
  if (item?.state.kind !== 'pending') return;
  await callApprovers(useCases, conversation, {
    ...asked,
    item,
    view,
    threadTs: posted?.ts ?? null,
  });
}

async function postOffer(
  { restarts }: UseCases,
  conversation: Conversation,
  view: Message,
  { cluster, item }: { readonly cluster: string; readonly item: Shown | null },
): Promise<Posted | null> {
  const posted = await conversation.say(view);
  if (!posted || !item) return posted;
  const message = { ...posted, responseUrl: null, userId: null };
  await restarts.follow(conversation.person, cluster, item, message);
  return posted;
}

/** Starts a new message that follows an approved request or rollout to its outcome. */
export async function postStatus(
  useCases: UseCases,
  conversation: Conversation,
  report: RestartReport,
): Promise<void> {
  const { person } = conversation;
  const posted = await conversation.say(reportView(report));
  const { channelId: channel, userId } = person;
  const message = { channel, ts: null, ...posted, responseUrl: null, userId };
  await useCases.restarts.follow(person, report.cluster, report.item, message);
  if (!posted) await conversation.whisper(OUTCOME_BY_DM);
  await callForReport(useCases, conversation, report, posted?.ts ?? null);
}

/** Calls the approvers to the message in that thread, if its restart still waits for one. */
export async function callForReport(
  useCases: UseCases,
  conversation: Conversation,
  report: RestartReport,
  threadTs: string | null,
): Promise<void> {
  const { cluster, item } = report;
  if (item.state.kind !== 'pending') return;
  const nodes = 'node' in item ? [item.node] : item.steps.map(({ node }) => node);
  await callApprovers(useCases, conversation, {
    cluster,
    item,
    nodes,
    view: reportView(report),
    threadTs,
  });
}
