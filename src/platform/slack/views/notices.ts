import type { Problem } from '../../../core/node/problem.ts';
import { notice, type View, withFootnote } from './blocks.ts';

/** The short messages that go around an answer. */

const ACTIVITIES = {
  check: 'Reading the kubelet',
  details: 'Gathering the details for the thread',
  inspect: 'Looking inside the node',
  restart: 'Checking what a restart would do',
  all: 'Reading every kubelet',
  digest: 'Making a digest',
  files: 'Reading what you sent',
  setting: 'Checking that',
} as const;

export type Activity = keyof typeof ACTIVITIES;

export function progressNotice(doing: Activity): View {
  return notice(`⏳ ${ACTIVITIES[doing]} takes a moment. The answer will follow.`);
}

export function problemNotice({ cause, next }: Problem): View {
  return notice(`⚠️ ${cause}`, next);
}

export function withInviteHint(view: View): View {
  return withFootnote(
    view,
    'The bot is not in this conversation. In a channel, /invite @kubelet-check adds pictures, files and lasting updates.',
  );
}

export function notUploadedNotice(what: 'pictures' | 'files', { cause, next }: Problem): View {
  return notice(
    `The ${what} could not be uploaded. ${cause} ${next}`,
    'In a terminal, `kubelet-check check NODE --report DIR` writes the report and its pictures.',
  );
}

/** Without a problem, the reason is that the bot is no member of the channel. */
export function notAttachedNotice(what: 'full table' | 'write-up', problem: Problem | null): View {
  const why = problem
    ? `${problem.cause} ${problem.next}`
    : 'The bot can share files only in a channel that it was invited to.';
  return notice(`The ${what} could not be attached. ${why}`);
}
