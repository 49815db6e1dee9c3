import { attempt } from '../model/problem.ts';
import { problemNotice } from '../present/slack/notices.ts';
import type { Conversation } from './conversation.ts';
import { dropCommand } from './drop-command.ts';
import { evidenceIn } from './evidence-in-message.ts';
import type { HeardMessage } from './heard-message.ts';
import { inThread } from './in-thread.ts';
import { showAsked } from './restart-commands.ts';
import { type Handlers, routeCommand } from './router.ts';

/** Answers a mention or a DM, in its thread. */
export async function routeMessage(
  handlers: Handlers,
  conversation: Conversation,
  { origin, ts, text, files }: HeardMessage,
): Promise<void> {
  const { access, chat, flood, restarts } = handlers;
  const { person } = conversation;
  const channel = origin.channelId;
  if (!(await chat.isNewMessage({ channel, ts }))) return;
  const admitted = await attempt(access.refuseOutsider(person));
  // Unseen by the channel, so that an outsider cannot fill it with the bot's refusals.
  if (!admitted.ok) return conversation.aside(problemNotice(admitted.problem));

  const dropped = evidenceIn({ text, files });
  if (dropped) {
    flood.admit(person.userId);
    return dropCommand(handlers, conversation, dropped);
  }
  const subject = await chat.subjectOf({ channel, ts: origin.threadTs });
  const meant = inThread(text, subject);
  if ('text' in meant) return routeCommand(handlers, conversation, meant.text);
  flood.admit(person.userId);
  const asking = restarts.askForCause(person, meant.restartCause);
  return showAsked(handlers, conversation, await conversation.withProgress('restart', asking));
}
