import { badCommand } from '../../core/node/problem.ts';
import { aboutAll } from '../../platform/slack/thread-subject.ts';
import { explainResolution } from '../nodes/views/choices.ts';
import { historyView } from './views/history.ts';
import type { UseCases } from '../../wiring/use-cases.ts';
import type { Conversation } from '../../platform/slack/conversation.ts';

export async function historyCommand(
  { history }: UseCases,
  conversation: Conversation,
  typed: string | null,
): Promise<void> {
  const found = await history.history(conversation.person, typed);
  if (found.kind === 'entries') {
    const about = found.of && aboutAll([found.of]);
    return conversation.whisper({ ...historyView(found.entries, found.clusters > 1), about });
  }
  throw badCommand(
    explainResolution(typed ?? '', found.resolution).cause,
    'Give the whole name, as `NODE` or `CLUSTER/NODE`.',
  );
}
