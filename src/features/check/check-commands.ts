import { union } from 'es-toolkit/array';
import pMap from 'p-map';
import { badCommand, ProblemError } from '../../core/node/problem.ts';
import { kubeletOf, type NodeReport } from '../../core/node/report.ts';
import { plural } from '../../core/node/units.ts';
import { locatedNotes } from '../../core/words/pod-fate.ts';
import { command, mistypedHint } from '../../platform/slack/command.ts';
import type { Conversation } from '../../platform/slack/conversation.ts';
import { aboutAll } from '../../platform/slack/thread-subject.ts';
import { ACTIONS } from '../../platform/slack/views/action-ids.ts';
import {
  type Line,
  notice,
  prose,
  type View,
  withLead,
} from '../../platform/slack/views/blocks.ts';
import {
  choiceView,
  departedText,
  departedView,
  latestOf,
  pastView,
  rollCallView,
  summaryView,
  whyNotChecked,
} from '../nodes/index.ts';
import { offerPart } from '../restarts/index.ts';
import type { CheckAnswer } from './check-service.ts';
import { parseCheck } from './parse-check.ts';
import type { Talk } from './talk.ts';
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
      '`node-1`: what is wrong with this node? A pod, a workload, `10.0.3.7:9100` or a pasted alert works too',
    ],
  },
  parse: parseCheck,
  async run(uses: CheckUses, conversation, { names, talk, commands }) {
    if (talk)
      return conversation.withProgress('check', answerTalk(uses, conversation, talk, names));
    if (names.length === 0) return conversation.whisper(helpView(commands));
    const hint = mistypedHint(commands, names[0] ?? '');
    try {
      await conversation.withProgress('check', checkAll(uses, conversation, names, { hint }));
    } catch (error) {
      // An error about the cluster must not hide that the command was never understood.
      if (hint === null || !(error instanceof ProblemError)) throw error;
      throw new ProblemError({ ...error.problem, cause: `${hint} ${error.problem.cause}` });
    }
  },
});

const REPLIES = {
  thanks: "You're welcome.",
  question: "Which node? Name a node, a pod or a workload, or ask in a node's thread.",
  other:
    'That names no command or node, so nothing was done or approved. `/kubelet-check help` lists the commands.',
};

/** A question is about the nodes that it names, or else about those of its thread. */
async function answerTalk(
  uses: CheckUses,
  conversation: Conversation,
  { kind, words, names, notDone }: Talk,
  ofThread: readonly string[],
): Promise<void> {
  if (notDone !== null) return conversation.whisper(notice(notDone));
  const named = union(names, await uses.checks.nodeNamesAmong(conversation.person, words));
  const isQuestion = kind === 'question';
  const meant = named.length === 0 && isQuestion ? ofThread : named;
  if (meant.length === 0) return conversation.whisper(notice(REPLIES[kind]));
  return checkAll(uses, conversation, meant, { looksBack: isQuestion });
}

interface Asking {
  /** Shown if the first name turns out to be no node's. */
  readonly hint?: string | null;
  /** Whoever asks why wants the cause of trouble that has passed too. */
  readonly looksBack?: boolean;
}

async function checkAll(
  uses: CheckUses,
  conversation: Conversation,
  names: readonly string[],
  { hint = null, looksBack }: Asking,
): Promise<void> {
  if (names.length > MAX_NAMES) {
    throw badCommand(
      `That is ${names.length} names, and one command checks at most ${MAX_NAMES}.`,
      'For more, use `/kubelet-check all` or `/kubelet-check -l SELECTOR`.',
    );
  }
  if (names.length > MAX_SUMMARIES) return rollCall(uses, conversation, names, { hint });
  const checkOne = async (typed: string, at: number): Promise<void> => {
    const answer = await uses.checks.check(conversation.person, typed);
    if (await post(conversation, answer, looksBack)) return;
    if (answer.workload) {
      const { name, nodes } = answer.workload;
      const rest = nodes.length > MAX_NAMES ? ` These are the first ${MAX_NAMES}.` : '';
      const lead = `${name} has or had pods on ${plural(nodes.length, 'node')}.${rest}`;
      return rollCall(uses, conversation, nodes.slice(0, MAX_NAMES), { lead: [[lead]] });
    }
    const name = answer.pod?.node ?? typed;
    const choices = choiceView(name, answer.resolution, ACTIONS.check, at === 0 ? hint : null);
    await conversation.whisper(withLead(locatedNotes(answer, answer.atMs).map(prose), choices));
  };
  await Promise.all(names.map(checkOne));
}

export async function checkClick(
  uses: CheckUses,
  conversation: Conversation,
  key: string,
): Promise<void> {
  await post(conversation, await uses.checks.checkByKey(conversation.person, key));
}

/** False if the answer is about no node. */
async function post(
  conversation: Conversation,
  answer: CheckAnswer,
  looksBack = false,
): Promise<boolean> {
  const { checked, departed, atMs } = answer;
  const notes = locatedNotes(answer, atMs).map(prose);
  const say = (view: View, report: NodeReport): Promise<unknown> =>
    conversation.say({ ...withLead(notes, view), about: aboutAll([report]) });
  if (departed) await say(departedView(departed), departed.report);
  if (!checked) return departed !== undefined;
  const { report, readings, offer, episodes } = checked;
  const { cluster, node } = report;
  conversation.log.info({ cluster, node, verdict: kubeletOf(report).verdict }, 'checked');
  const past = looksBack && report.cause === null ? latestOf(episodes) : undefined;
  const hasPassed = past && past.report.observedAt !== report.observedAt;
  const view = hasPassed ? pastView(past, report) : summaryView(report, readings, offerPart(offer));
  await say(view, report);
  return true;
}

async function rollCall(
  { checks }: CheckUses,
  conversation: Conversation,
  names: readonly string[],
  { hint = null, lead = [] }: Asking & { readonly lead?: readonly Line[] },
): Promise<void> {
  const answerTo = async (typed: string, at: number): Promise<NodeReport | string> => {
    const answer = await checks.checkForList(conversation.person, typed);
    if (typeof answer !== 'string') return 'leftAtMs' in answer ? departedText(answer) : answer;
    return at === 0 && hint !== null ? hint : whyNotChecked(typed, answer);
  };
  const answers = await pMap(names, answerTo, { concurrency: MAX_SUMMARIES });
  const about = aboutAll(answers.filter((answer) => typeof answer !== 'string'));
  await conversation.say({ ...withLead(lead, rollCallView(answers)), about });
}
