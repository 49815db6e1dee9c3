import { nameOfCause } from '../../../core/node/cause.ts';
import type { Plan } from '../../../core/node/outlook.ts';
import { badCommand } from '../../../core/node/problem.ts';
import type { Deadline } from '../../../core/time/deadline.ts';
import type { Posted } from '../../../platform/slack/chat-memory.ts';
import { splitSelector, wordsIn } from '../../../platform/slack/command-text.ts';
import type { Conversation } from '../../../platform/slack/conversation.ts';
import type { Reach, WishedCause } from '../standing/standing-service.ts';
import { planUpload, planView } from '../views/plan.ts';
import { standingEndedView, standingListView } from '../views/standing.ts';
import { isOneOf, leadingNames } from './stop-words.ts';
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
  const planning = standing.plan(conversation.person, reach, deadline);
  for (const each of await conversation.withProgress('all', planning))
    await sharePlan(conversation, await conversation.say(planView(each)), each.plan);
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
  const { name, ...reach } = targetOf(terms);
  if (!deadline && [null, 'list', 'status'].includes(name)) {
    return conversation.whisper(standingListView(await standing.list(person), STANDING_USAGE));
  }
  if (!name || !deadline)
    throw badCommand(name ? 'Until when?' : 'For which leak?', STANDING_USAGE);
  await askStanding(uses, conversation, { ...reach, name, deadline });
}

/** `auto-restart [[CLUSTER/]CAUSE] off [in CLUSTER] [-l SELECTOR]`. Other words narrow nothing. */
export async function autoRestartOffCommand(
  { access, standing }: RestartUses,
  conversation: Conversation,
  stop: { readonly before: string; readonly after: string },
): Promise<void> {
  const { person } = conversation;
  const causes = (await standing.list(person)).map(({ cause }) => nameOfCause(cause));
  const isCluster = isOneOf(access.clusterNames);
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
  await conversation.say(standingEndedView(ended, person.userId));
}

export async function askStanding(
  { standing, approvalMessages }: RestartUses,
  conversation: Conversation,
  wish: WishedCause,
): Promise<void> {
  const asking = standing.ask(conversation.person, wish);
  for (const { report, plan } of await conversation.withProgress('all', asking)) {
    await sharePlan(conversation, await approvalMessages.post(conversation, report), plan);
  }
}

async function sharePlan(
  conversation: Conversation,
  posted: Posted | null,
  plan: Plan,
): Promise<void> {
  const file = planUpload(plan);
  if (file) await conversation.attach(posted, 'full table', file);
}

const DEADLINE = /(?:^| )(until|till|for) (.+?)(?= --?l[ =]| --selector[ =]| in [a-z]\S*$|$)/i;
const IN_CLUSTER = /(?:^| )in ([a-z]\S*)(?= |$)/i;

interface Terms extends Reach {
  readonly words: readonly string[];
  readonly deadline: Deadline | null;
}

/** The cluster may be given as `CLUSTER/CAUSE`, `CAUSE CLUSTER` or `in CLUSTER`. */
function targetOf({ words, cluster, selector }: Terms): Reach & { name: string | null } {
  const [first, ...others] = words;
  const [name = null, ...prefixes] = first?.split('/').reverse() ?? [];
  const clusters = [...prefixes, ...others, ...(cluster ? [cluster] : [])];
  if (clusters.length > 1) {
    throw badCommand('That is not clear, so nothing was done.', STANDING_USAGE);
  }
  return { name, cluster: clusters[0] ?? null, selector };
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
