import { versionsView } from './views/versions.ts';
import type { UseCases } from '../../wiring/use-cases.ts';
import type { Conversation } from '../../platform/slack/conversation.ts';

/** `versions [CLUSTER]` */
export async function versionsCommand(
  { fleet }: UseCases,
  conversation: Conversation,
  cluster: string | null,
): Promise<void> {
  const clusters = await conversation.withProgress(
    'all',
    fleet.versions(conversation.person, cluster),
  );
  await conversation.say(versionsView(clusters));
}
