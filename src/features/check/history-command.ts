import { badCommand } from '../../core/node/problem.ts';
import { atMostOneName } from '../../platform/slack/command-text.ts';
import { command } from '../../platform/slack/command.ts';
import { aboutAll, onlyNodeOf, type ThreadSubject } from '../../platform/slack/thread-subject.ts';
import { explainResolution } from '../nodes/index.ts';
import type { CheckUses } from './uses.ts';
import { historyView } from './views/history.ts';

export const HISTORY = command({
  name: 'history',
  help: {
    topic: 'more',
    lines: ["`history` or `history node-1`: the leak's course, alerts, snoozes and restarts"],
  },
  parse: (rest, { thread }) =>
    atMostOneName('history', thread && rest === '' ? nameOf(thread) : rest),
  async run({ history }: CheckUses, conversation, typed) {
    const found = await history.history(conversation.person, typed);
    if (found.kind === 'entries') {
      const about = found.of && aboutAll([found.of]);
      return conversation.whisper({ ...historyView(found.entries, found.clusters > 1), about });
    }
    throw badCommand(
      explainResolution(typed ?? '', found.resolution).cause,
      'Give the whole name, as `NODE` or `CLUSTER/NODE`.',
    );
  },
});

function nameOf(thread: ThreadSubject): string {
  return thread.nodes.length === 1 ? onlyNodeOf(thread) : thread.cluster;
}
