import { badCommand } from '../../../core/node/problem.ts';
import type { Conversation } from '../../../platform/slack/conversation.ts';
import type { Posted } from '../../../platform/slack/messenger.ts';
import { ACTIONS } from '../../../platform/slack/views/action-ids.ts';
import type { View } from '../../../platform/slack/views/blocks.ts';
import { OUTCOME_BY_DM } from '../../../platform/slack/views/notices.ts';
import { choiceView, explainResolution } from '../../nodes/index.ts';
import type { Shown } from '../restart-requests.ts';
import type { Asked } from '../restart-service.ts';
import type { RestartReport } from '../rules/restart-offer.ts';
import { reportView } from '../views/restart-report.ts';
import { rolloutAskedView, rolloutUpload } from '../views/rollout-offer.ts';
import { callApprovers } from './call-approvers.ts';
import { parseRestart } from './parse-restart.ts';
import type { RestartUses } from './uses.ts';

/** `restart NODE… [--runtime]` and `restart NODE [--runtime] --now REASON` */
export async function restartCommand(
  uses: RestartUses,
  conversation: Conversation,
  args: ReturnType<typeof parseRestart>,
): Promise<void> {
  if ('causeKey' in args) {
    const asked = await uses.restarts.askForCause(conversation.person, args.causeKey);
    return showAsked(uses, conversation, asked);
  }
  const { names, component, emergency, isImplied = false } = args;
  const asked = await uses.restarts.ask(conversation.person, names, {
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
  await showAsked(uses, conversation, asked);
}

/** For a button that asks for a restart. */
export async function showAsking(
  uses: RestartUses,
  conversation: Conversation,
  asking: Promise<Asked>,
): Promise<void> {
  await showAsked(uses, conversation, await conversation.withProgress('restart', asking));
}

async function showAsked(
  uses: RestartUses,
  conversation: Conversation,
  asked: Asked,
): Promise<void> {
  if (asked.kind === 'unresolved') {
    return conversation.whisper(choiceView(asked.typed, asked.resolution, ACTIONS.askRestart));
  }
  if (asked.kind === 'request') {
    const { report } = asked;
    if (report.item.state.kind !== 'pending' || report.item.approvals.length > 0) {
      return postStatus(uses, conversation, report);
    }
    const posted = await postOffer(uses, conversation, reportView(report), report);
    return callForReport(uses, conversation, report, posted?.ts ?? null);
  }
  const item = asked.offer.ok ? asked.offer.value.rollout : null;
  const view = rolloutAskedView(asked, conversation.person.userId);
  const posted = await postOffer(uses, conversation, view, { cluster: asked.cluster, item });
  const list = asked.offer.ok ? rolloutUpload(asked.offer.value) : null;
  if (posted && list) await conversation.upload(posted.ts, [list]);
  if (item?.state.kind !== 'pending') return;
  await callApprovers(uses, conversation, {
    ...asked,
    item,
    view,
    threadTs: posted?.ts ?? null,
  });
}

async function postOffer(
  { restarts }: RestartUses,
  conversation: Conversation,
  view: View,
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
  uses: RestartUses,
  conversation: Conversation,
  report: RestartReport,
): Promise<void> {
  const { person } = conversation;
  const posted = await conversation.say(reportView(report));
  const { channelId: channel, userId } = person;
  const message = { channel, ts: null, ...posted, responseUrl: null, userId };
  await uses.restarts.follow(person, report.cluster, report.item, message);
  if (!posted) await conversation.whisper(OUTCOME_BY_DM);
  await callForReport(uses, conversation, report, posted?.ts ?? null);
}

/** Calls the approvers to the message in that thread, if its restart still waits for one. */
export async function callForReport(
  uses: RestartUses,
  conversation: Conversation,
  report: RestartReport,
  threadTs: string | null,
): Promise<void> {
  const { cluster, item } = report;
  if (item.state.kind !== 'pending') return;
  const nodes = 'node' in item ? [item.node] : item.steps.map(({ node }) => node);
  await callApprovers(uses, conversation, {
    cluster,
    item,
    nodes,
    view: reportView(report),
    threadTs,
  });
}
