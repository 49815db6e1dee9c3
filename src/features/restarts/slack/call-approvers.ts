import { isDirect } from '../../../platform/access/actor.ts';
import type { Conversation } from '../../../platform/slack/conversation.ts';
import type { View } from '../../../platform/slack/views/blocks.ts';
import { urgent } from '../../../platform/slack/views/notifying.ts';
import type { Awaited } from '../approver-calls.ts';
import { approverCallView } from '../views/approver-call.ts';
import type { RestartUses } from './uses.ts';

export interface AwaitedMessage extends Awaited {
  /** It has the button. */
  readonly view: View;
  /** Null where the bot could not post it itself. */
  readonly threadTs: string | null;
}

/** Tells the approvers, if the person cannot go on without them. The request stands either way. */
export async function callApprovers(
  { approverCalls }: RestartUses,
  conversation: Conversation,
  awaited: AwaitedMessage,
): Promise<void> {
  const { person, origin, log } = conversation;
  const warn = (err: unknown): void => log.warn({ err }, 'an approver was not notified');
  const tell = async (): Promise<void> => {
    const call = await approverCalls.after(person, awaited);
    if (!call) return;
    if (!isDirect(origin.channelId)) {
      const threadTs = origin.threadTs ?? awaited.threadTs ?? undefined;
      await conversation.say(approverCallView(call, awaited), threadTs);
      return;
    }
    for (const userId of await approverCalls.peopleOf(call, awaited)) {
      await conversation.writeTo(userId, urgent(call.urgency, awaited.view)).catch(warn);
    }
  };
  await tell().catch(warn);
}
