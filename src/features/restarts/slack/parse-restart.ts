import { badCommand } from '../../../core/node/problem.ts';
import { keyOf } from '../../../core/node/target.ts';
import { namesIn, NOW_FLAG } from '../../../platform/slack/command-text.ts';
import type { Around } from '../../../platform/slack/command.ts';
import { severalNodes } from '../../../platform/slack/thread-subject.ts';

/** `isImplied` says that the thread gave the node. */
export interface RestartArgs {
  readonly names: readonly string[];
  readonly component?: 'runtime';
  readonly emergency: string | null;
  readonly isImplied?: true;
}

const RUNTIME_FLAG = /(?:^| )--?(?:runtime|containerd)(?= |$)/gi;

/** What follows `restart`. In the thread of a cause with many nodes, nothing stands for its `keyOf`. */
export function parseRestart(
  rest: string,
  { thread }: Pick<Around, 'thread'>,
): RestartArgs | { readonly causeKey: string } {
  if (!thread || splitRestart(rest).named !== '') return parseInFull(rest);
  const { cluster, nodes, cause, mentioned } = thread;
  // `--now` needs no click, so a node is taken as meant only if no other has come up.
  if (mentioned.length === 1) return { ...parseInFull(`${mentioned[0]} ${rest}`), isImplied: true };
  if (cause && nodes.length > 1 && rest === '') return { causeKey: keyOf(cluster, cause.id) };
  throw severalNodes(thread);
}

function splitRestart(rest: string): {
  named: string;
  isRuntime: boolean;
  reason: string | null;
} {
  const now = NOW_FLAG.exec(rest);
  const before = rest.slice(0, now?.index);
  const named = before.replaceAll(RUNTIME_FLAG, '');
  return {
    named,
    isRuntime: named !== before,
    reason: now && rest.slice(now.index + now[0].length),
  };
}

function parseInFull(rest: string): RestartArgs {
  const { named, isRuntime, reason } = splitRestart(rest);
  const names = namesIn(named);
  const lacksReason = /^(false|no|0|[^\p{L}\p{N}]*)$/iu.test(reason ?? '');
  if (names.length === 0 || (reason !== null && (lacksReason || names.length > 1))) {
    const example = `/kubelet-check restart NODE${isRuntime ? ' --runtime' : ''}`;
    throw badCommand(
      reason === null
        ? 'Say which node to restart.'
        : 'An emergency restart takes one node, and then a reason.',
      `For example: \`${example}\`, or \`${example} --now pods are being evicted\`.`,
    );
  }
  return { names, emergency: reason, ...(isRuntime && { component: 'runtime' }) };
}
