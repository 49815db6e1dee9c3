import { badCommand, ProblemError } from '../../../core/node/problem.ts';
import type { Pressed } from '../../../platform/slack/button.ts';
import { wordsIn } from '../../../platform/slack/command-text.ts';
import type { Conversation } from '../../../platform/slack/conversation.ts';
import { ACTIONS } from '../../../platform/slack/views/action-ids.ts';
import { notice } from '../../../platform/slack/views/blocks.ts';
import { choiceView, explainResolution } from '../../nodes/index.ts';
import type { Asked } from '../restart-service.ts';
import { pausedView, resumedView } from '../views/notices.ts';
import { rolloutUpload } from '../views/rollout.ts';
import type { parseRestart } from './parse-restart.ts';
import { isOneOf, leadingNames } from './stop-words.ts';
import type { RestartUses } from './uses.ts';

/** `restart NODE… [--runtime]` and `restart NODE [--runtime] --now REASON` */
export async function restartCommand(
  uses: RestartUses,
  conversation: Conversation,
  args: ReturnType<typeof parseRestart>,
): Promise<void> {
  if ('causeKey' in args) {
    const asked = await uses.restarts.askForCause(conversation.person, args.causeKey);
    return showAsked(uses, conversation, asked);
  }
  const { names, ...terms } = args;
  const asked = await uses.restarts.ask(conversation.person, names, terms);
  if ('typed' in asked && (names.length > 1 || terms.emergency || terms.component)) {
    // A button could not carry the other names or the options.
    throw badCommand(
      explainResolution(asked.typed, asked.resolution).cause,
      'Nothing was asked for. Type it again with every name in full, as `CLUSTER/NODE`.',
    );
  }
  await showAsked(uses, conversation, asked);
}

/** For a button that asks for a restart. */
export async function showAsking(
  uses: RestartUses,
  conversation: Conversation,
  asking: Promise<Asked>,
): Promise<void> {
  await showAsked(uses, conversation, await conversation.withProgress('restart', asking));
}

async function showAsked(
  { approvalMessages }: RestartUses,
  conversation: Conversation,
  asked: Asked,
): Promise<void> {
  if ('typed' in asked) {
    return conversation.whisper(choiceView(asked.typed, asked.resolution, ACTIONS.askRestart));
  }
  const posted = await approvalMessages.post(conversation, asked.report);
  const list = asked.plan && rolloutUpload(asked.plan);
  if (posted && list) await conversation.upload(posted.ts, [list]);
}

/** The button's value is the approval's id, and after a dot any `termsOf` it. */
export async function approveClick(
  { decisions, approvalMessages }: RestartUses,
  conversation: Conversation,
  { value, isShared }: Pressed,
): Promise<void> {
  const [id = '', terms] = value.split('.');
  const report = await decisions.approve(conversation.person, id, terms);
  if (isShared) {
    await approvalMessages.post(conversation, report);
    return;
  }
  await approvalMessages.takeOver(conversation, report);
  const threadTs = conversation.origin.source?.threadTs ?? null;
  await approvalMessages.callApprovers(conversation, report, threadTs);
}

export async function callOffClick(
  { decisions, approvalMessages }: RestartUses,
  conversation: Conversation,
  { value, isShared, requestId }: Pressed,
): Promise<void> {
  const report = await decisions.callOff(conversation.person, value);
  if (isShared) return conversation.whisper(notice('The restart is called off.'));
  // In a summary only the buttons give way, so that the diagnosis stays.
  const isInSummary = report.scope === 'node' && requestId === null;
  if (isInSummary && (await approvalMessages.isFollowed(conversation))) return;
  await approvalMessages.takeOver(conversation, report);
}

export async function pauseCommand(
  { access, decisions }: RestartUses,
  conversation: Conversation,
  rest: string,
): Promise<void> {
  const { person } = conversation;
  const isCluster = isOneOf(access.clusterNames);
  // In "pause, staging is fine" and "pause all except staging", staging is not what is meant.
  const isNarrowed = !/^[,.;!]/.test(rest) && leadingNames(wordsIn(rest), isCluster).length > 0;
  const words = isNarrowed ? wordsIn(rest) : [];
  await conversation.say(pausedView(await decisions.pause(person, words), person.userId));
}

export async function resumeCommand(
  { decisions }: RestartUses,
  conversation: Conversation,
  name: string | null,
): Promise<void> {
  const { person } = conversation;
  const view = resumedView(await decisions.resume(person, name), person.userId);
  if ('code' in view) throw new ProblemError(view);
  await conversation.say(view);
}
