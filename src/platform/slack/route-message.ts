import { createHash } from 'node:crypto';
import { attempt } from '../../core/node/problem.ts';
import { problemNotice } from './views/notices.ts';
import { commandTextIn, stopTextIn, wholeText } from './addressed-text.ts';
import type { Conversation } from './conversation.ts';
import { dropCommand } from '../../features/analyze/drop-command.ts';
import { evidenceIn } from '../../features/analyze/evidence-in-message.ts';
import type { HeardMessage } from './heard-message.ts';
import { inThread } from './in-thread.ts';
import { showAsked } from '../../features/restarts/slack/restart-commands.ts';
import { type Handlers, routeCommand } from './router.ts';

/** Answers a mention or a DM, in its thread. */
export async function routeMessage(
  handlers: Handlers,
  conversation: Conversation,
  { origin, ts, parts, isEdit, files }: HeardMessage,
): Promise<void> {
  const { access, chat, flood, restarts } = handlers;
  const { person } = conversation;
  const channel = origin.channelId;
  const stop = stopTextIn(parts);
  // Correcting a message must not run its command again, but a corrected `puase` must count.
  if (isEdit && stop === null) return;
  const id = stop === null ? ts : `${ts}/${gistOf(stop)}`;
  if (!(await chat.isNewMessage({ channel, ts: id }))) return;
  const admitted = await attempt(access.refuseOutsider(person));
  // Unseen by the channel, so that an outsider cannot fill it with the bot's refusals.
  if (!admitted.ok) return conversation.aside(problemNotice(admitted.problem));

  if (stop !== null) return routeCommand(handlers, conversation, stop);
  const dropped = evidenceIn({ text: wholeText(parts), files });
  if (dropped) {
    flood.admit(person.userId);
    return dropCommand(handlers, conversation, dropped);
  }
  const subject = await chat.subjectOf({ channel, ts: origin.threadTs });
  const meant = inThread(commandTextIn(parts), subject);
  if ('text' in meant) return routeCommand(handlers, conversation, meant.text, meant);
  flood.admit(person.userId);
  const asking = restarts.askForCause(person, meant.restartCause);
  return showAsked(handlers, conversation, await conversation.withProgress('restart', asking));
}

function gistOf(text: string): string {
  return createHash('sha256').update(text.toLowerCase().replaceAll(/\W/g, '')).digest('hex');
}
