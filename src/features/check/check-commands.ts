import pMap from 'p-map';
import { badCommand, ProblemError } from '../../core/node/problem.ts';
import { kubeletOf, type NodeReport } from '../../core/node/report.ts';
import { locatedNotes } from '../../core/words/pod-fate.ts';
import { command, mistypedHint } from '../../platform/slack/command.ts';
import type { Conversation } from '../../platform/slack/conversation.ts';
import { aboutAll } from '../../platform/slack/thread-subject.ts';
import { ACTIONS } from '../../platform/slack/views/action-ids.ts';
import { type Line, prose, withLead } from '../../platform/slack/views/blocks.ts';
import {
  choiceView,
  departedView,
  rollCallView,
  summaryView,
  whyNotChecked,
} from '../nodes/index.ts';
import { offerPart } from '../restarts/index.ts';
import type { Checked } from './check-service.ts';
import { parseCheck } from './parse-check.ts';
import type { CheckUses } from './uses.ts';
import { helpView } from './views/help.ts';

/** A response URL takes five answers, and one may go to the progress note. More names get one list. */
const MAX_SUMMARIES = 4;
const MAX_NAMES = 20;

export const CHECK = command({
  name: 'check',
  isDefault: true,
  help: {
    topic: 'node',
    lines: [
      '`node-1`: what is wrong with this node? `pod shop/cart-0`, `10.0.3.7:9100` or a pasted alert works too',
    ],
  },
  parse: parseCheck,
  async run(uses: CheckUses, conversation, { names, commands }) {
    if (names.length === 0) return conversation.whisper(helpView(commands));
    const hint = mistypedHint(commands, names[0] ?? '');
    try {
      await conversation.withProgress('check', checkAll(uses, conversation, names, hint));
    } catch (error) {
      // An error about the cluster must not hide that the command was never understood.
      if (hint === null || !(error instanceof ProblemError)) throw error;
      throw new ProblemError({ ...error.problem, cause: `${hint} ${error.problem.cause}` });
    }
  },
});

/** `hint` is shown if the first name turns out to be no node's. */
async function checkAll(
  uses: CheckUses,
  conversation: Conversation,
  names: readonly string[],
  hint: string | null,
): Promise<void> {
  if (names.length > MAX_NAMES) {
    throw badCommand(
      `That is ${names.length} names, and one command checks at most ${MAX_NAMES}.`,
      'For more, use `/kubelet-check all` or `/kubelet-check -l SELECTOR`.',
    );
  }
  if (names.length > MAX_SUMMARIES) return rollCall(uses, conversation, names, hint);
  await Promise.all(
    names.map((name, at) => checkOne(uses, conversation, name, at === 0 ? hint : null)),
  );
}

export async function checkClick(
  uses: CheckUses,
  conversation: Conversation,
  key: string,
): Promise<void> {
  await postSummary(conversation, await uses.checks.checkByKey(conversation.person, key));
}

async function checkOne(
  uses: CheckUses,
  conversation: Conversation,
  typed: string,
  hint: string | null,
): Promise<void> {
  const answer = await uses.checks.check(conversation.person, typed);
  const notes = locatedNotes(answer, answer.atMs).map(prose);
  if (answer.kind === 'checked') return postSummary(conversation, answer, notes);
  if (answer.kind === 'departed') {
    const view = withLead(notes, departedView(answer.report, answer.leftAtMs));
    await conversation.say({ ...view, about: aboutAll([answer.report]) });
    return;
  }
  const name = answer.pod?.node ?? typed;
  const choices = choiceView(name, answer.resolution, ACTIONS.check, hint);
  await conversation.whisper(withLead(notes, choices));
}

async function postSummary(
  conversation: Conversation,
  { report, readings, offer }: Checked,
  notes: readonly Line[] = [],
): Promise<void> {
  const { cluster, node } = report;
  const { verdict } = kubeletOf(report);
  conversation.log.info({ cluster, node, verdict }, 'checked');
  const view = withLead(notes, summaryView(report, readings, offerPart(offer)));
  await conversation.say({ ...view, about: aboutAll([report]) });
}

async function rollCall(
  { checks }: CheckUses,
  conversation: Conversation,
  names: readonly string[],
  hint: string | null,
): Promise<void> {
  const answerTo = async (typed: string, at: number): Promise<NodeReport | string> => {
    const answer = await checks.checkForList(conversation.person, typed);
    if (typeof answer === 'string' && at === 0 && hint !== null) return hint;
    return typeof answer === 'string' ? whyNotChecked(typed, answer) : answer;
  };
  const answers = await pMap(names, answerTo, { concurrency: MAX_SUMMARIES });
  const about = aboutAll(answers.filter((answer) => typeof answer !== 'string'));
  await conversation.say({ ...rollCallView(answers), about });
}
