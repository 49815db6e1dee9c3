import { ProblemError } from '../model/problem.ts';
import { pausedView, resumedView } from '../present/slack/pause.ts';
import type { UseCases } from '../services/use-cases.ts';
import type { Conversation } from './conversation.ts';

export async function pauseCommand(
  { pauses }: UseCases,
  conversation: Conversation,
  words: readonly string[],
): Promise<void> {
  const { person } = conversation;
  await conversation.say(pausedView(await pauses.pause(person, words), person.userId));
}

export async function resumeCommand(
  { pauses }: UseCases,
  conversation: Conversation,
  name: string | null,
): Promise<void> {
  const { person } = conversation;
  const view = resumedView(await pauses.resume(person, name), person.userId);
  if ('code' in view) throw new ProblemError(view);
  await conversation.say(view);
}
