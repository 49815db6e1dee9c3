import pMap from 'p-map';
import type { Diagnosis } from '../../core/node/diagnosis.ts';
import { badCommand, ProblemError } from '../../core/node/problem.ts';
import { aboutAll } from '../../platform/slack/thread-subject.ts';
import { ACTIONS } from '../../platform/slack/views/action-ids.ts';
import { type Line, prose, withLead } from '../../platform/slack/views/blocks.ts';
import { choiceView } from '../nodes/views/choices.ts';
import { mistypedHint } from '../../platform/slack/views/mistyped.ts';
import { offerPart } from '../restarts/views/offer.ts';
import { rollCallView, whyNotChecked } from '../nodes/views/roll-call.ts';
import { departedView, summaryView } from '../nodes/views/summary.ts';
import { locatedNotes } from '../../core/words/pod-fate.ts';
import type { Checked } from './check-service.ts';
import type { UseCases } from '../../wiring/use-cases.ts';
import type { Conversation } from '../../platform/slack/conversation.ts';
import { keywordLike } from '../../platform/slack/mistyped-keyword.ts';

/** With a progress note, this many answers use up a response URL. */
const MAX_SUMMARIES = 4;
const MAX_NAMES = 20;

export async function checkCommand(
  useCases: UseCases,
  conversation: Conversation,
  names: readonly string[],
): Promise<void> {
  const [first = ''] = names;
  const meant = keywordLike(first);
  const hint = meant && mistypedHint(first, meant);
  try {
    await checkAll(useCases, conversation, names, hint);
  } catch (error) {
    // An error about the cluster must not hide that the command was never understood.
    if (hint === null || !(error instanceof ProblemError)) throw error;
    throw new ProblemError({ ...error.problem, cause: `${hint} ${error.problem.cause}` });
  }
}

/** `hint` is shown if the first name turns out to be no node's. */
async function checkAll(
  useCases: UseCases,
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
  if (names.length > MAX_SUMMARIES) return rollCall(useCases, conversation, names, hint);
  await Promise.all(
    names.map((name, at) => checkOne(useCases, conversation, name, at === 0 ? hint : null)),
  );
}

export async function checkClick(
  useCases: UseCases,
  conversation: Conversation,
  key: string,
): Promise<void> {
  await summarise(
    useCases,
    conversation,
    await useCases.checks.checkByKey(conversation.person, key),
  );
}

async function checkOne(
  useCases: UseCases,
  conversation: Conversation,
  typed: string,
  hint: string | null,
): Promise<void> {
  const answer = await useCases.checks.check(conversation.person, typed);
  const notes = locatedNotes(answer, answer.atMs).map(prose);
  if (answer.kind === 'checked') return summarise(useCases, conversation, answer, notes);
  if (answer.kind === 'departed') {
    const view = withLead(notes, departedView(answer.diagnosis, answer.leftAtMs));
    await conversation.say({ ...view, about: aboutAll([answer.diagnosis]) });
    return;
  }
  const name = answer.pod?.node ?? typed;
  const choices = choiceView(name, answer.resolution, ACTIONS.check, hint);
  await conversation.whisper(withLead(notes, choices));
}

async function summarise(
  { restarts }: UseCases,
  conversation: Conversation,
  { diagnosis, readings, offer }: Checked,
  notes: readonly Line[] = [],
): Promise<void> {
  const { cluster, node, verdict } = diagnosis;
  conversation.log.info({ cluster, node, verdict }, 'checked');
  const view = withLead(notes, summaryView(diagnosis, readings, offerPart(offer)));
  const posted = await conversation.say({ ...view, about: aboutAll([diagnosis]) });
  if (!posted || !cluster || offer?.kind !== 'open') return;
  const message = { ...posted, responseUrl: null, userId: null, isSummary: true };
  await restarts.follow(conversation.person, cluster, offer.request, message);
}

async function rollCall(
  { checks }: UseCases,
  conversation: Conversation,
  names: readonly string[],
  hint: string | null,
): Promise<void> {
  const answerTo = async (typed: string, at: number): Promise<Diagnosis | string> => {
    const answer = await checks.verdict(conversation.person, typed);
    if (typeof answer === 'string' && at === 0 && hint !== null) return hint;
    return typeof answer === 'string' ? whyNotChecked(typed, answer) : answer;
  };
  const answers = await pMap(names, answerTo, { concurrency: MAX_SUMMARIES });
  const about = aboutAll(answers.filter((answer) => typeof answer !== 'string'));
  await conversation.say({ ...rollCallView(answers), about });
}
