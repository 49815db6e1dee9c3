import { badCommand } from '../../core/node/problem.ts';
import { parseDurationMs } from '../../core/node/units.ts';
import { headline } from '../../core/words/headline.ts';
import { atMostOneName } from '../../platform/slack/command-text.ts';
import { command } from '../../platform/slack/command.ts';
import { aboutAll, onlyNodeOf } from '../../platform/slack/thread-subject.ts';
import { notice } from '../../platform/slack/views/blocks.ts';
import { EPISODES_KEPT_MS, explainResolution, worstOf, writeUpMarkdown } from '../nodes/index.ts';
import type { CheckUses } from './uses.ts';

const USAGE = 'For example: `/kubelet-check report node-1 for 2d`.';

export const REPORT = command({
  name: 'report',
  mistakenAs: ['postmortem'],
  help: {
    topic: 'more',
    lines: ['`report node-1` or `report node-1 for 2d`: a write-up, even of a deleted node'],
  },
  parse(rest, { thread }) {
    const [name = '', span] = rest.split(/(?:^| )for(?: |$)(?:the )?(?:last |past )?/i);
    const withinMs = span === undefined ? EPISODES_KEPT_MS : parseDurationMs(span);
    if (!withinMs) throw badCommand('`for` needs a duration, with its unit.', USAGE);
    const typed = atMostOneName('report', name);
    if (typed !== null) return { typed, withinMs };
    if (!thread) throw badCommand('Say which node.', USAGE);
    return { typed: onlyNodeOf(thread), withinMs };
  },
  async run({ checks }: CheckUses, conversation, { typed, withinMs }) {
    const work = checks.writeUp(conversation.person, typed, withinMs);
    const found = await conversation.withProgress('check', work);
    if ('resolution' in found) {
      throw badCommand(explainResolution(typed, found.resolution).cause, USAGE);
    }
    const { node } = found.latest;
    const title = `The write-up of ${node}`;
    const worst = worstOf(found.episodes);
    const gist = worst
      ? headline(worst.report)
      : 'No trouble with its memory is on record for that time.';
    const view = notice(`${title} follows as a file.`, gist);
    const posted = await conversation.say({ ...view, about: aboutAll([found.latest]) });
    const bytes = new TextEncoder().encode(writeUpMarkdown(found));
    const file = { name: `${node}.md`, title, altText: null, bytes };
    await conversation.attach(posted, 'write-up', file);
  },
});
