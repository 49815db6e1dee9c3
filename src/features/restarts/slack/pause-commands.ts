import { ProblemError } from '../../../core/node/problem.ts';
import { wordsIn } from '../../../platform/slack/command-text.ts';
import type { Conversation } from '../../../platform/slack/conversation.ts';
import { pausedView, resumedView } from '../views/pause.ts';
import { leadingNames } from './stop-words.ts';
import type { RestartUses } from './uses.ts';

export async function pauseCommand(
  { access, decisions }: RestartUses,
  conversation: Conversation,
  rest: string,
): Promise<void> {
  const { person } = conversation;
  const isCluster = (word: string): boolean =>
    access.clusterNames.some((name) => name.toLowerCase() === word);
  // In "pause, staging is fine" and "pause all except staging", staging is not what is meant.
  const isNarrowed = !/^[,.;!]/.test(rest) && leadingNames(wordsIn(rest), isCluster).length > 0;
  const words = isNarrowed ? wordsIn(rest) : [];
  await conversation.say(pausedView(await decisions.pause(person, words), person.userId));
}

export async function resumeCommand(
  { decisions }: RestartUses,
  conversation: Conversation,
  name: string | null,
): Promise<void> {
  const { person } = conversation;
  const view = resumedView(await decisions.resume(person, name), person.userId);
  if ('code' in view) throw new ProblemError(view);
  await conversation.say(view);
}
