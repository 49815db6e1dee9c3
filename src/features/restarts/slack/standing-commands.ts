import type { Plan } from '../../../core/node/outlook.ts';
import { badCommand } from '../../../core/node/problem.ts';
import { nameOfCause } from '../../../core/node/snooze-name.ts';
import type { Deadline } from '../../../core/time/deadline.ts';
import { splitSelector, wordsIn } from '../../../platform/slack/command-text.ts';
import { Conversation } from '../../../platform/slack/conversation.ts';
import type { Posted } from '../../../platform/slack/messenger.ts';
import type { View } from '../../../platform/slack/views/blocks.ts';
import { noTableNotice } from '../../../platform/slack/views/notices.ts';
import type { GrantReport } from '../rules/grant.ts';
import type { OfferedGrant, Reach } from '../standing/standing-service.ts';
import { grantListView, grantsEndedView, grantView } from '../views/grant.ts';
import { planUpload, planView } from '../views/plan.ts';
import { callApprovers } from './call-approvers.ts';
import { leadingNames } from './stop-words.ts';
import type { RestartUses } from './uses.ts';

const PLAN_USAGE =
  'For example: `/kubelet-check plan until 31 January`, or `/kubelet-check plan prod for 2 weeks`.';
const STANDING_USAGE =
  'Write `/kubelet-check auto-restart LEAK until DATE`, or `for DURATION`, or `off`. `plan` names the leaks. It also takes `CLUSTER/LEAK` and `-l SELECTOR`.';

/** `plan [CLUSTER] until DATE [-l SELECTOR]` */
export async function planCommand(
  { standing }: RestartUses,
  conversation: Conversation,
  rest: string,
): Promise<void> {
  const { words, cluster, selector, deadline } = parseTerms(rest);
  if (!deadline) throw badCommand('Until when?', PLAN_USAGE);
  if (words.length > (cluster ? 0 : 1))
    throw badCommand('`plan` takes one cluster at most.', PLAN_USAGE);
  const reach = { cluster: cluster ?? words[0] ?? null, selector };
  const plans = await conversation.withProgress(
    'all',
    standing.plan(conversation.person, reach, deadline),
  );
  for (const each of plans) await sayWithFile(conversation, planView(each), each.plan);
}

/** `auto-restart [CLUSTER/]CAUSE until DATE [-l SELECTOR]`, `auto-restart` */
export async function autoRestartCommand(
  uses: RestartUses,
  conversation: Conversation,
  rest: string,
): Promise<void> {
  const { standing } = uses;
  const { person } = conversation;
  const terms = parseTerms(rest);
  const { deadline } = terms;
  const { name, reach } = targetOf(terms);
  if (!deadline && [null, 'list', 'status'].includes(name)) {
    return conversation.whisper(grantListView(await standing.list(person), STANDING_USAGE));
  }
  if (!name || !deadline)
    throw badCommand(name ? 'Until when?' : 'For which leak?', STANDING_USAGE);
  await showOffers(uses, conversation, standing.ask(person, name, reach, deadline));
}

/** `auto-restart [[CLUSTER/]CAUSE] off [in CLUSTER] [-l SELECTOR]`. Other words narrow nothing. */
export async function autoRestartOffCommand(
  { access, standing }: RestartUses,
  conversation: Conversation,
  stop: { readonly before: string; readonly after: string },
): Promise<void> {
  const { person } = conversation;
  const causes = (await standing.list(person)).map(({ grant }) => nameOfCause(grant.cause));
  const isCluster = (word: string): boolean =>
    access.clusterNames.some((name) => name.toLowerCase() === word);
  const isKnown = (word: string): boolean => isCluster(word) || causes.includes(word);
  const [before, after] = [splitSelector(stop.before), splitSelector(stop.after)];
  const namesIn = (words: string[]): string[] => wordsIn(words.join(' ').replaceAll('/', ' '));
  const names = [
    // A leak whose approval has just ended must not stand for all the others.
    ...namesIn(before.words).filter((word) => isKnown(word) || /\w-\w/.test(word)),
    ...(/^[,.;!]/.test(stop.after) ? [] : leadingNames(namesIn(after.words), isKnown)),
  ];
  const onlyOf = (some: string[]): string | null =>
    new Set(some).size > 1 ? null : (some[0] ?? null);
  const ended = await standing.end(person, onlyOf(names.filter((name) => !isCluster(name))), {
    cluster: onlyOf(names.filter(isCluster)),
    selector: before.selector ?? after.selector,
  });
  await conversation.say(grantsEndedView(ended, person.userId));
}

export function askStandingClick(
  uses: RestartUses,
  conversation: Conversation,
  key: string,
): Promise<void> {
  return showOffers(uses, conversation, uses.standing.askByKey(conversation.person, key));
}

export async function approveStandingClick(
  uses: RestartUses,
  conversation: Conversation,
  id: string,
): Promise<void> {
  const { channelId: channel, source, responseUrl, userId } = conversation.origin;
  const place = { channel, ts: source?.ts ?? null, responseUrl, userId };
  const report = await uses.standing.approve(conversation.person, { id, place });
  if (report.grant.state.kind === 'pending')
    await callFor(uses, conversation, report, source?.threadTs ?? null);
}

function callFor(
  uses: RestartUses,
  conversation: Conversation,
  report: GrantReport,
  threadTs: string | null,
): Promise<void> {
  const awaited = { cluster: report.cluster, item: report.grant, nodes: [], isStanding: true };
  return callApprovers(uses, conversation, { ...awaited, view: grantView(report), threadTs });
}

async function showOffers(
  uses: RestartUses,
  conversation: Conversation,
  asking: Promise<OfferedGrant[]>,
): Promise<void> {
  for (const offered of await conversation.withProgress('all', asking)) {
    const posted = await sayWithFile(conversation, grantView(offered, offered.plan), offered.plan);
    const message = posted && { ...posted, responseUrl: null, userId: null };
    if (message) await uses.standing.follow(conversation.person, offered, message);
    await callFor(uses, conversation, offered, posted?.ts ?? null);
  }
}

async function sayWithFile(
  conversation: Conversation,
  view: View,
  plan: Plan,
): Promise<Posted | null> {
  const posted = await conversation.say(view);
  const file = planUpload(plan);
  if (!file) return posted;
  const shared = posted && (await conversation.upload(posted.ts, [file]));
  if (!shared?.ok) await conversation.whisper(noTableNotice(shared?.problem ?? null));
  return posted;
}

const DEADLINE = /(?:^| )(until|till|for) (.+?)(?= --?l[ =]| --selector[ =]| in [a-z]\S*$|$)/i;
const IN_CLUSTER = /(?:^| )in ([a-z]\S*)(?= |$)/i;

interface Terms extends Reach {
  readonly words: readonly string[];
  readonly deadline: Deadline | null;
}

/** The cluster may be given as `CLUSTER/CAUSE`, `CAUSE CLUSTER` or `in CLUSTER`. */
function targetOf({ words, cluster, selector }: Terms): {
  name: string | null;
  reach: Reach;
} {
  const [first, ...others] = words;
  const [name = null, ...prefixes] = first?.split('/').reverse() ?? [];
  const clusters = [...prefixes, ...others, ...(cluster ? [cluster] : [])];
  if (clusters.length > 1) {
    throw badCommand('That is not clear, so nothing was done.', STANDING_USAGE);
  }
  return { name, reach: { cluster: clusters[0] ?? null, selector } };
}

/** The parts may come in any order. */
function parseTerms(text: string): Terms {
  const [phrase = '', word = '', when] = DEADLINE.exec(text) ?? [];
  const rest = text.replace(phrase, '');
  const [place = '', cluster = null] = IN_CLUSTER.exec(rest) ?? [];
  const { words, selector } = splitSelector(rest.replace(place, ''));
  return {
    words: words.map((each) => each.toLowerCase()),
    cluster,
    selector,
    deadline: when ? { kind: word.toLowerCase() === 'for' ? 'for' : 'until', text: when } : null,
  };
}
