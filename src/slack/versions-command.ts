import { versionsView } from '../present/slack/versions.ts';
import type { UseCases } from '../services/use-cases.ts';
import type { Conversation } from './conversation.ts';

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
