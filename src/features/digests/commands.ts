import { badCommand } from '../../core/node/problem.ts';
import { splitSelector } from '../../platform/slack/command-text.ts';
import { command } from '../../platform/slack/command.ts';
import type { Conversation } from '../../platform/slack/conversation.ts';
import { type DigestWithOffers, viewWithOffers } from './digest-offers.ts';
import type { DigestOrder, FleetService } from './fleet-service.ts';
import { tableUpload } from './views/digest.ts';
import {
  CANNOT_POST_DIGEST,
  subscribedView,
  subscriptionsView,
  unsubscribedView,
} from './views/subscriptions.ts';

export const DIGEST_COMMANDS = [
  command({
    name: 'all',
    takes: (text) => /^(--?l|--selector)([ =]|$)/i.test(text),
    help: {
      topic: 'fleet',
      lines: ['`all`, `all prod` or `-l pool=batch`: the fleet, worst first'],
    },
    parse: (rest) => rest,
    run: allCommand,
  }),
  command({
    name: 'digest',
    notDone: 'No digest was changed',
    help: {
      topic: 'more',
      lines: [
        "`digest weekdays 9am Europe/Berlin`, `digest now`, `digest off`: this channel's digest",
      ],
    },
    parse: (rest) => rest,
    run: digestCommand,
  }),
];

/** `all [CLUSTER] [-l SELECTOR]` */
async function allCommand(
  { fleet }: { readonly fleet: FleetService },
  conversation: Conversation,
  rest: string,
): Promise<void> {
  const { words, selector } = splitSelector(rest);
  if (words.length > 1 || /[=!]/.test(words[0] ?? '')) {
    throw badCommand(
      '`all` takes one cluster at most, and a selector only after `-l`.',
      'For example: `/kubelet-check all -l pool=batch`.',
    );
  }
  const overview = fleet.overview(conversation.person, { cluster: words[0] ?? null, selector });
  await showFleet(conversation, await conversation.withProgress('all', overview));
}

/** Whoever asks gets the table too, even of a healthy fleet. */
async function showFleet(conversation: Conversation, whole: DigestWithOffers): Promise<void> {
  const posted = await conversation.say(viewWithOffers(whole));
  const table = tableUpload(whole.digest);
  if (table) await conversation.attach(posted, 'full table', table);
}

const CHANGES_ONLY = /(?<=^|\s)(?:--)?changes(?:[- ]only)?(?=\s|$)/i;

/** `digest SCHEDULE [CLUSTER] [changes-only] [-l SELECTOR]`, `digest now`, `digest off`, `digest` */
async function digestCommand(
  { fleet }: { readonly fleet: FleetService },
  conversation: Conversation,
  rest: string,
): Promise<void> {
  const { words, selector } = splitSelector(rest.replace(CHANGES_ONLY, ''));
  const order = { words, selector, changesOnly: CHANGES_ONLY.test(rest) };
  const keyword = words[0]?.toLowerCase();
  if (keyword === 'now') return sendNow(fleet, conversation, order);
  if (keyword === 'off') return turnOff(fleet, conversation, order);
  if (rest.trim() !== '' && keyword !== 'status') return subscribe(fleet, conversation, order);
  await conversation.whisper(subscriptionsView(await fleet.subscriptionsOf(conversation.person)));
}

async function sendNow(
  fleet: FleetService,
  conversation: Conversation,
  { words, selector }: DigestOrder,
): Promise<void> {
  if (words.length > 2)
    throw badCommand('`digest now` takes one cluster at most.', 'Name only one.');
  const digest = fleet.digestNow(conversation.person, { cluster: words[1] ?? null, selector });
  await showFleet(conversation, await conversation.withProgress('digest', digest));
}

async function turnOff(
  fleet: FleetService,
  conversation: Conversation,
  { words }: DigestOrder,
): Promise<void> {
  if (words.length > 1) {
    throw badCommand('`digest off` takes nothing more.', 'A channel can ask for only one digest.');
  }
  const { ended, hasConfigured } = await fleet.unsubscribe(conversation.person);
  const view = unsubscribedView(ended, hasConfigured, conversation.person.userId);
  await (ended ? conversation.say(view) : conversation.whisper(view));
}

async function subscribe(
  fleet: FleetService,
  conversation: Conversation,
  wanted: DigestOrder,
): Promise<void> {
  const { person } = conversation;
  const work = fleet.subscribe(person, wanted);
  const { order, replaced } = await conversation.withProgress('setting', work);
  const posted = await conversation.say(subscribedView(order, replaced, person.userId));
  if (!posted) await conversation.whisper(CANNOT_POST_DIGEST);
}
