import { isPastedAlert } from '../../core/node/pasted-alert.ts';
import { badCommand } from '../../core/node/problem.ts';
import { namesIn } from '../../platform/slack/command-text.ts';
import { type Around, type Command, mistypedHint } from '../../platform/slack/command.ts';
import { nodePathsOf } from '../../platform/slack/thread-subject.ts';
import { KINDS } from '../nodes/index.ts';
import { type Talk, talkIn } from './talk.ts';

export interface CheckArgs {
  /** For `talk`, those of its thread. */
  readonly names: readonly string[];
  readonly talk?: Talk;
  readonly commands: readonly Command[];
}

export function parseCheck(text: string, around: Around): CheckArgs {
  const { keyword, thread, commands } = around;
  const ofThread = thread ? namesIn(nodePathsOf(thread).join(' ')) : [];
  if (text === '' || (thread && keyword === 'check' && /^again$/i.test(text))) {
    return { names: ofThread, commands };
  }
  const [, pods] = new RegExp(`^(?:pods?$|(?:${KINDS}) )(.*)`, 'i').exec(text) ?? [];
  const talk = talkIn(text, around, keyword === 'check' || pods !== undefined);
  if (talk) return { names: ofThread, talk, commands };
  // A sentence that starts like a command is no alert: its writer must hear that nothing was done.
  if (!mistypedHint(commands, keyword) && isPastedAlert(text)) return { names: [text], commands };
  return { names: pods === undefined ? namesIn(text) : podsIn(pods), commands };
}

/** `[NAMESPACE/]NAME…`, or with kubectl's `-n NAMESPACE`. */
function podsIn(text: string): string[] {
  const flag = /(?:^| )(?:-n|--namespace)[ =](\S+)/i;
  const namespace = flag.exec(text)?.[1]?.toLowerCase();
  const names = namesIn(text.replace(flag, ''));
  if (names.length === 0) {
    throw badCommand(
      'Say which pod or workload.',
      'For example: `/kubelet-check pod shop/checkout-0`.',
    );
  }
  return names.map((name) => ['pod', namespace, name].filter(Boolean).join('/'));
}
