import { badCommand } from '../../core/node/problem.ts';
import { keyOf } from '../../core/node/target.ts';
import type { ThreadSubject } from './thread-subject.ts';
import { parseDurationMs, someOf } from '../../core/node/units.ts';
import { splitKeyword, splitRestart } from './parse-command.ts';

/** A command in full, or the `keyOf` a cause whose nodes are to be restarted. */
export type Meant =
  | { readonly text: string; readonly isImplied?: true }
  | { readonly restartCause: string };

/** Gives a command that names nothing the names that its thread is about. */
export function inThread(typed: string, subject: ThreadSubject | null): Meant {
  const { keyword, rest } = splitKeyword(typed);
  if (!subject?.nodes.length) return { text: typed };
  const { cluster, cause } = subject;
  const names = subject.nodes.map((node) => `${cluster}/${node}`);
  const only = names.length === 1 ? names[0] : undefined;

  if (/^(check( again)?)?$/i.test(`${keyword} ${rest}`.trim())) {
    return { text: `check ${names.join(' ')}` };
  }
  if (keyword === 'history' && rest === '') return { text: `history ${only ?? cluster}` };
  if (keyword === 'snooze' && startsWithDuration(rest)) {
    const target = cause ? `${cluster}/${cause.snoozeName}` : (only ?? whichOf(subject));
    return { text: `snooze ${target} ${rest}` };
  }
  if (keyword === 'auto-restart') return { text: `auto-restart ${withCause(subject, rest)}` };
  if (keyword === 'restart' && splitRestart(rest).named === '') return restartIn(subject, rest);
  return { text: typed };
}

/** `--now` needs no click, so a node is taken as meant only if no other has come up. */
function restartIn(subject: ThreadSubject, flags: string): Meant {
  const { cluster, nodes, cause, mentioned } = subject;
  if (mentioned.length === 1)
    return { text: `restart ${mentioned[0]} ${flags}`.trim(), isImplied: true };
  const isRollout = cause && nodes.length > 1 && flags === '';
  return isRollout ? { restartCause: keyOf(cluster, cause.id) } : whichOf(subject);
}

function withCause({ cluster, cause }: ThreadSubject, rest: string): string {
  const namesNone = /^(until|till|for)\b/i.test(rest);
  return cause && namesNone ? `${cluster}/${cause.snoozeName} ${rest}` : rest;
}

function startsWithDuration(text: string): boolean {
  const [first = '', second = ''] = text.replace(/^for /i, '').split(/[,:]? /);
  return (
    /^off$/i.test(first) || (parseDurationMs(first) ?? parseDurationMs(first + second)) !== null
  );
}

function whichOf({ cluster, mentioned }: ThreadSubject): never {
  const prefix = `${cluster}/`;
  const nodes = mentioned.map((name) =>
    name.startsWith(prefix) ? name.slice(prefix.length) : name,
  );
  throw badCommand(
    'This thread is about several nodes, so nothing was done.',
    `Name one: ${someOf(nodes.map((node) => `\`${node}\``))}.`,
  );
}
