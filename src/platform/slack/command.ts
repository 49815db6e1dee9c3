import { distance } from 'fastest-levenshtein';
import { splitKeyword } from './command-text.ts';
import type { Conversation } from './conversation.ts';
import type { ThreadSubject } from './thread-subject.ts';

/**
 * One chat command. The parser, the help and the hints for typos all follow from a table of these.
 * `Uses` is what it needs of the running features.
 */
export interface Command<Uses = never, Args = unknown> {
  readonly name: string;
  readonly aliases?: readonly string[];
  /** Words that people try in its place. They get a hint, and do not run it. */
  readonly mistakenAs?: readonly string[];
  readonly help?: { readonly topic: HelpTopic; readonly lines: readonly string[] };
  /** For a command that changes something: what to say when it was not understood. */
  readonly notDone?: string;
  /** Takes a whole text that does not begin with its name. */
  readonly takes?: (text: string) => boolean;
  /** It stops restarts, so it runs even from quoted text, an edited message or a rate-limited person. */
  readonly isStop?: true;
  /** It gets what no other command does. */
  readonly isDefault?: true;
  /** Throws a `bad-command` problem that says what is wrong. */
  parse(rest: string, around: Around): Args;
  run(uses: Uses, conversation: Conversation, args: Args): Promise<void>;
}

/** In the order of the help, which is that of docs/on-call.md. */
export const HELP_TOPICS = ['node', 'fleet', 'fix', 'quiet', 'stop', 'more'] as const;
type HelpTopic = (typeof HELP_TOPICS)[number];

export interface Around {
  /** The first word, whether or not it named the command. */
  readonly keyword: string;
  /** What the thread is about. It stands in for a name that is left out. */
  readonly thread: ThreadSubject | null;
  readonly commands: readonly Command[];
}

/** Infers `Args` from `parse`. */
export function command<Uses, Args>(entry: Command<Uses, Args>): Command<Uses, Args> {
  return entry;
}

export function readCommand<Uses>(
  commands: readonly Command<Uses>[],
  typed: string,
  thread: ThreadSubject | null = null,
): { command: Command<Uses>; args: unknown } {
  const { keyword, rest, text } = splitKeyword(typed);
  const read = (command: Command<Uses>, words: string): ReturnType<typeof readCommand<Uses>> => ({
    command,
    args: command.parse(words, { keyword, thread, commands }),
  });
  const stop = stopCommandIn(commands, text);
  if (stop) return read(stop, text);
  const named = commandNamed(commands, keyword);
  if (named && !named.isDefault) return read(named, rest);
  const words = named ? rest : text;
  const taker =
    commands.find(({ takes, isStop }) => !isStop && takes?.(words)) ??
    commands.find(({ isDefault }) => isDefault);
  if (!taker) throw new Error('No command is the default');
  return read(taker, words);
}

export function commandNamed<Uses>(
  commands: readonly Command<Uses>[],
  keyword: string,
): Command<Uses> | undefined {
  return commands.find(({ name, aliases }) => name === keyword || aliases?.includes(keyword));
}

export function stopCommandIn<Uses>(
  commands: readonly Command<Uses>[],
  text: string,
): Command<Uses> | undefined {
  return commands.find(({ isStop, takes }) => isStop && takes?.(text));
}

/** What to tell someone whose word may have been meant as a command. It can be a node's name all the same. */
export function mistypedHint(commands: readonly Command[], word: string): string | null {
  const sorted = (text: string): string => text.split('').sort().join('');
  const [nearest] = commands
    .filter(({ name, isDefault }) => {
      // Two edits cover two letters that were swapped, and would turn a short name into any word.
      const edits = name.length > 4 || sorted(word) === sorted(name) ? 2 : 1;
      return !isDefault && distance(word, name) <= edits;
    })
    .toSorted((a, b) => distance(word, a.name) - distance(word, b.name));
  const meant = commands.find(({ mistakenAs }) => mistakenAs?.includes(word)) ?? nearest;
  if (!meant) return null;
  // What did not happen comes first: someone who thinks that restarts are paused reads no further.
  const notDone = meant.notDone ? `${meant.notDone}: ` : '';
  return `${notDone}\`${word}\` was read as a node's name. For the command, type \`/kubelet-check ${meant.name}\`.`;
}
