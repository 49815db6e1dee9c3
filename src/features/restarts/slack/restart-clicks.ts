import type { Pressed } from '../../../platform/slack/button.ts';
import type { Conversation } from '../../../platform/slack/conversation.ts';
import { CALLED_OFF } from '../../../platform/slack/views/notices.ts';
import type { MessageRef } from '../rules/restart-request.ts';
import { callForReport, postStatus } from './restart-commands.ts';
import type { RestartUses } from './uses.ts';

/** The button's value is the request's id, and after a dot any `termsOf` it. */
export async function approveClick(
  uses: RestartUses,
  conversation: Conversation,
  pressed: Pressed,
): Promise<void> {
  const [id = '', terms] = pressed.value.split('.');
  const place = clickedMessage(conversation, pressed);
  const report = await uses.restarts.approve(conversation.person, { id, terms, place });
  if (pressed.isShared) await postStatus(uses, conversation, report);
  else
    await callForReport(uses, conversation, report, conversation.origin.source?.threadTs ?? null);
}

export async function callOffClick(
  { restarts }: RestartUses,
  conversation: Conversation,
  pressed: Pressed,
): Promise<void> {
  const place = clickedMessage(conversation, pressed);
  await restarts.callOff(conversation.person, { id: pressed.value, place });
  if (pressed.isShared) await conversation.whisper(CALLED_OFF);
}

function clickedMessage({ origin }: Conversation, { isShared }: Pressed): MessageRef | undefined {
  const { channelId: channel, source, responseUrl, userId } = origin;
  return isShared ? undefined : { channel, ts: source?.ts ?? null, responseUrl, userId };
}
