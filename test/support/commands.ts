import { COMMANDS } from '../../src/app.ts';
import { readCommand } from '../../src/platform/slack/command.ts';
import type { ThreadSubject } from '../../src/platform/slack/thread-subject.ts';

/** Which of the bot's commands a text is, and with what. */
export function parseCommand(typed: string, thread: ThreadSubject | null = null) {
  const { command, args } = readCommand(COMMANDS, typed, thread);
  if (typeof args === 'string' || args === null) return { kind: command.name, rest: args };
  const { commands: _, ...named } = (Array.isArray(args) ? {} : args) as Record<string, unknown>;
  return { kind: command.name, ...named };
}
