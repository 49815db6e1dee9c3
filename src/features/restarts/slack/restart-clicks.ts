import type { MessageRef } from '../rules/restart-request.ts';
import { CALLED_OFF } from '../../../platform/slack/views/notices.ts';
import type { UseCases } from '../../../wiring/use-cases.ts';
import type { Conversation } from '../../../platform/slack/conversation.ts';
import { callForReport, postStatus } from './restart-commands.ts';

export interface Pressed {
  readonly value: string;
  /** The button is in a digest or an alert, which must not be rewritten. */
  readonly isShared: boolean;
  /** The request that the button's message is about, if it says. */
  readonly requestId: string | null;
}

/** The button's value is the request's id, and after a dot any `termsOf` it. */
export async function approveClick(
  useCases: UseCases,
  conversation: Conversation,
  pressed: Pressed,
): Promise<void> {
  const [id = '', terms] = pressed.value.split('.');
  const place = clickedMessage(conversation, pressed);
  const report = await useCases.restarts.approve(conversation.person, { id, terms, place });
  if (pressed.isShared) await postStatus(useCases, conversation, report);
  else
    await callForReport(
      useCases,
      conversation,
      report,
      conversation.origin.source?.threadTs ?? null,
    );
}

export async function callOffClick(
  { restarts }: UseCases,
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
