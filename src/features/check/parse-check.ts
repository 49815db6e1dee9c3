import { isPastedAlert } from '../../core/node/pasted-alert.ts';
import { badCommand } from '../../core/node/problem.ts';
import { namesIn } from '../../platform/slack/command-text.ts';
import { type Around, type Command, mistypedHint } from '../../platform/slack/command.ts';
import { nodePathsOf } from '../../platform/slack/thread-subject.ts';

export function parseCheck(
  text: string,
  { keyword, thread, commands }: Around,
): { names: readonly string[]; commands: readonly Command[] } {
  if (thread && (text === '' || (keyword === 'check' && /^again$/i.test(text)))) {
    return { names: namesIn(nodePathsOf(thread).join(' ')), commands };
  }
  // A sentence that starts like a command is no alert: its writer must hear that nothing was done.
  if (!mistypedHint(commands, keyword) && isPastedAlert(text)) return { names: [text], commands };
  const [, pods] = /^pods?(?: |$)(.*)/i.exec(text) ?? [];
  return { names: pods === undefined ? namesIn(text) : podsIn(pods), commands };
}

/** `[NAMESPACE/]NAME…`, or with kubectl's `-n NAMESPACE`. */
function podsIn(text: string): string[] {
  const flag = /(?:^| )(?:-n|--namespace)[ =](\S+)/i;
  const namespace = flag.exec(text)?.[1]?.toLowerCase();
  const names = namesIn(text.replace(flag, ''));
  if (names.length === 0) {
    throw badCommand('Say which pod.', 'For example: `/kubelet-check pod shop/checkout-0`.');
  }
  return names.map((name) => ['pod', namespace, name].filter(Boolean).join('/'));
}
