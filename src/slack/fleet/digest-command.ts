import type { Clock } from '../../clock.ts';
import type { Cluster } from '../../cluster/cluster.ts';
import { findCluster } from '../../cluster/resolve-node.ts';
import type { Digester } from '../../fleet/digester.ts';
import { type Schedule, parseSchedule } from '../../fleet/schedule.ts';
import type { Scheduled, Subscriptions } from '../../fleet/subscriptions.ts';
import { ProblemError, attempt } from '../../problem.ts';
import { truncate } from '../../units.ts';
import type { Conversation } from '../conversation.ts';
import { badCommand } from '../parse-command.ts';
import { type Line, bold, code, notice, person, prose, time } from '../views/blocks.ts';
import { clustersNamed, reply, requireNamedApprovers, splitSelector } from './scope.ts';
import type { SlackPublisher } from './slack-publisher.ts';

export interface DigestParts {
  readonly subscriptions: Subscriptions;
  readonly digester: Digester;
  readonly publisher: SlackPublisher;
  readonly defaultTimezone: string;
  readonly clock: Clock;
}

const CHANGES_ONLY = /(?<=^|\s)(?:--)?changes(?:[- ]only)?(?=\s|$)/i;
const EXAMPLE = '`/kubelet-check digest daily 09:00 Europe/Berlin`';

/** `digest SCHEDULE [CLUSTER] [changes-only] [-l SELECTOR]`, `digest now`, `digest off`, `digest` */
export async function digestCommand(
  parts: DigestParts,
  conversation: Conversation,
  rest: string,
): Promise<void> {
  const { words, selector } = splitSelector(rest.replace(CHANGES_ONLY, ''));
  const orders = (await parts.subscriptions.list(parts.clock.nowMs())).filter(
    ({ channel }) => channel === conversation.channelId,
  );
  const request = { words, selector, changesOnly: CHANGES_ONLY.test(rest), orders };
  const keyword = words[0]?.toLowerCase();
  if (rest.trim() === '' || keyword === 'status') return show(conversation, orders);
  if (keyword === 'now') return sendNow(parts, conversation, request);
  if (keyword === 'off') return turnOff(parts, conversation, request);
  return subscribe(parts, conversation, request);
}

interface Request {
  readonly words: readonly string[];
  readonly selector: string | null;
  readonly changesOnly: boolean;
  /** The digests that the channel has. */
  readonly orders: readonly Scheduled[];
}

async function show(conversation: Conversation, orders: readonly Scheduled[]): Promise<void> {
  const none = `This channel has no digest. To start one: ${EXAMPLE}.`;
  await conversation.whisper(
    orders.length === 0
      ? notice(none)
      : reply("This channel's digests", ...orders.slice(0, 10).map(describe)),
  );
}

async function sendNow(
  { digester, subscriptions, publisher }: DigestParts,
  conversation: Conversation,
  { words, selector, orders }: Request,
): Promise<void> {
  if (words.length > 2)
    throw badCommand('`digest now` takes one cluster at most.', 'Name only one.');
  const visible = clustersNamed(conversation, words[1]);
  const order = words.length === 1 && selector === null ? orders.at(-1) : undefined;
  const ordered = order ? subscriptions.clustersOf(order) : [];
  const digest =
    order && ordered.length > 0
      ? digester.preview({ clusters: ordered, selector: order.selector }, order)
      : digester.preview({ clusters: visible, selector }, null);
  await publisher.answer(conversation, await conversation.withProgress('Making a digest', digest));
}

async function turnOff(
  { subscriptions }: DigestParts,
  conversation: Conversation,
  { words, orders }: Request,
): Promise<void> {
  if (words.length > 1) {
    throw badCommand('`digest off` takes nothing more.', 'A channel can ask for only one digest.');
  }
  const own = orders.find(({ source }) => source === 'command');
  const configured = orders.some(({ source }) => source === 'settings');
  const stays = "This channel's digest from the bot's settings can be turned off only there.";
  if (!own) {
    const text = configured ? stays : 'This channel has no digest.';
    return conversation.whisper(notice(text));
  }
  await requireNamedApprovers(conversation, subscriptions.clustersOf(own));
  await subscriptions.unsubscribe(conversation.channelId);
  const done = [person(conversation.userId), " turned this channel's digest off."];
  await conversation.say(reply('The digest is off', done, configured ? [stays] : null));
}

async function subscribe(
  { subscriptions, defaultTimezone, clock }: DigestParts,
  conversation: Conversation,
  { words, selector, changesOnly, orders }: Request,
): Promise<void> {
  const { schedule, cluster } = readOrder(words, clustersNamed(conversation), defaultTimezone);
  const clusters = clustersNamed(conversation, cluster?.name);
  const replaced = orders.filter(({ source }) => source === 'command');
  const affected = [...clusters, ...replaced.flatMap((order) => subscriptions.clustersOf(order))];
  await requireNamedApprovers(conversation, affected);
  if (selector !== null)
    await conversation.withProgress('Trying the selector', trySelector(clusters, selector));
  const channel = conversation.channelId;
  const order = await subscriptions.subscribe(
    { channel, schedule, cluster: cluster?.name ?? null, selector, changesOnly },
    clock.nowMs(),
  );
  const verb = replaced.length > 0 ? " changed this channel's digest." : ' started a digest.';
  const posted = await conversation.say(
    reply(
      `Digest ${schedule.phrase} (${schedule.timezone}). Next: ${localTime(order)}`,
      [person(conversation.userId), verb],
      describe(order),
    ),
  );
  if (posted !== null) return;
  const text = 'The bot cannot post here by itself yet. Invite it, or the digest will not arrive.';
  await conversation.whisper(notice(text));
}

/** The cluster's name comes last or first. A schedule that is whole without it takes precedence. */
function readOrder(
  words: readonly string[],
  clusters: readonly Cluster[],
  defaultTimezone: string,
): { schedule: Schedule; cluster: Cluster | null } {
  try {
    return { schedule: parseSchedule(words.join(' '), defaultTimezone), cluster: null };
  } catch (error) {
    const index = words.findLastIndex((word) => findCluster(clusters, word));
    const cluster = findCluster(clusters, words[index] ?? '');
    if (cluster) {
      const schedule = parseSchedule(words.toSpliced(index, 1).join(' '), defaultTimezone);
      return { schedule, cluster };
    }
    if (!(error instanceof ProblemError)) throw error;
    const names = clusters.map(({ name }) => `\`${name}\``).join(', ');
    const next = `${error.problem.next} A cluster may follow: ${names}.`;
    throw new ProblemError({ ...error.problem, next });
  }
}

/** Only an API server knows the grammar, and one that accepts it is enough. */
async function trySelector(clusters: readonly Cluster[], selector: string): Promise<void> {
  const answers = await Promise.all(clusters.map(({ nodes }) => attempt(nodes.list({ selector }))));
  const [first] = answers;
  if (first && !first.ok && !answers.some(({ ok }) => ok)) throw new ProblemError(first.problem);
}

function describe(order: Scheduled): Line {
  const { schedule, cluster, selector, changesOnly, source, dueAtMs } = order;
  return [
    ...prose(`Sent ${schedule.phrase} (${schedule.timezone})`),
    ...(cluster === null ? [] : [', for ', code(cluster)]),
    ...(selector === null ? [] : [', for nodes with ', code(truncate(selector, 200))]),
    `${changesOnly ? ', only when something changed' : ''}${source === 'settings' ? ", by the bot's settings" : ''}. Next: `,
    bold(localTime(order)),
    ' (for you, ',
    time(dueAtMs),
    ').',
  ];
}

function localTime({ dueAtMs, schedule }: Scheduled): string {
  return new Intl.DateTimeFormat('en-GB', {
    timeZone: schedule.timezone,
    weekday: 'short',
    day: 'numeric',
    month: 'short',
    hour: '2-digit',
    minute: '2-digit',
    timeZoneName: 'short',
  }).format(dueAtMs);
}
