import { createHash } from 'node:crypto';
import { isPastedAlert } from '../../core/node/pasted-alert.ts';
import { attempt, ProblemError } from '../../core/node/problem.ts';
import type { Access } from '../access/access.ts';
import { commandTextIn, stopTextIn, wholeText } from './addressed-text.ts';
import type { Button, Pressed } from './button.ts';
import type { ChatMemory } from './chat-memory.ts';
import { splitKeyword } from './command-text.ts';
import { type Command, commandNamed, readCommand } from './command.ts';
import type { Conversation } from './conversation.ts';
import type { Enclosures } from './enclosures.ts';
import type { FloodGuard } from './flood-guard.ts';
import type { HeardMessage } from './heard-message.ts';
import type { ThreadSubject } from './thread-subject.ts';
import { problemNotice } from './views/notices.ts';

export interface RouterParts<Uses> {
  readonly commands: readonly Command<Uses>[];
  readonly buttons: readonly Button<Uses>[];
  /** The answer to a message that brings something to read, or null if it brings nothing. */
  readonly readEvidence: (sent: Sent) => Respond | null;
  readonly uses: Uses;
  readonly access: Access;
  readonly chat: ChatMemory;
  readonly flood: FloodGuard;
}

export interface Sent extends Enclosures {
  readonly text: string;
  /** It begins with the name of a command other than the default one. */
  readonly isCommand: boolean;
}

/** False if the message is to be taken as a command after all. */
export type Respond = (conversation: Conversation) => Promise<boolean>;

export async function routeCommand<Uses>(
  { commands, uses, flood }: RouterParts<Uses>,
  conversation: Conversation,
  text: string,
  thread: ThreadSubject | null = null,
): Promise<void> {
  const { command, args } = readCommand(commands, text, thread);
  conversation.log.info({ command: command.name }, 'command');
  if (!command.isStop) flood.admit(conversation.person.userId);
  await command.run(uses, conversation, args);
}

/** Answers a mention or a DM, in its thread. */
export async function routeMessage<Uses>(
  parts: RouterParts<Uses>,
  conversation: Conversation,
  message: HeardMessage,
): Promise<void> {
  const { commands, readEvidence, access, chat, flood } = parts;
  const { channelId: channel, threadTs } = message.origin;
  const stop = stopTextIn(commands, message.parts);
  // Correcting a message must not run its command again, but a corrected `puase` must count.
  if (message.isEdit && stop === null) return;
  const id = stop === null ? message.ts : `${message.ts}/${hashOfWords(stop)}`;
  if (!(await chat.isNewMessage({ channel, ts: id }))) return;
  const admitted = await attempt(access.refuseOutsider(conversation.person));
  // Unseen by the channel, so that an outsider cannot fill it with the bot's refusals.
  if (!admitted.ok) return conversation.aside(problemNotice(admitted.problem));

  if (stop !== null) return routeCommand(parts, conversation, stop);
  const typed = wholeText(message.parts);
  const named = commandNamed(commands, splitKeyword(typed).keyword);
  const isCommand = !!named && !named.isDefault;
  const answer = readEvidence({ ...message, text: typed, isCommand });
  if (answer) {
    flood.admit(conversation.person.userId);
    if (await answer(conversation)) return;
  }
  const subject = await chat.subjectOf({ channel, ts: threadTs });
  const text = commandTextIn(commands, message.parts);
  const alerts = isCommand ? [] : message.forwarded.filter(isPastedAlert);
  // After `check`, so that somebody else's words are never taken for a command.
  if (alerts.length > 0)
    return routeCommand(parts, conversation, ['check', ...alerts, text].join('\n'));
  return routeCommand(parts, conversation, text, subject?.nodes.length ? subject : null);
}

function hashOfWords(text: string): string {
  return createHash('sha256').update(text.toLowerCase().replaceAll(/\W/g, '')).digest('hex');
}

export async function routeClick<Uses>(
  { buttons, uses, access, chat, flood }: RouterParts<Uses>,
  conversation: Conversation,
  { actionId, atMs, ...pressed }: Pressed & { readonly actionId: string; readonly atMs: number },
): Promise<void> {
  const action = actionId.replace(/\.\d+$/, '');
  const button = buttons.find(({ ids }) => ids.some((id) => id === action));
  const { channelId: channel, source } = conversation.origin;
  if (button?.isDebounced && source) {
    if (!(await chat.isNewClick({ channel, ts: source.ts }, action, atMs))) return;
  }
  conversation.log.info({ action }, 'click');
  await access.refuseOutsider(conversation.person);
  const stops = button?.isStop ?? false;
  if (!stops) flood.admit(conversation.person.userId);
  conversation.person = await access.atButton(conversation.person, { stops });
  if (button) return button.press(uses, conversation, pressed);
  throw new ProblemError({
    code: 'unknown-button',
    cause: 'The bot does not know that button.',
    next: 'Type the command again for a fresh one.',
  });
}
