import { badCommand } from '../../core/node/problem.ts';
import { splitSelector } from '../../platform/slack/command-text.ts';
import type { Conversation } from '../../platform/slack/conversation.ts';
import { noTableNotice } from '../../platform/slack/views/notices.ts';
import { type DigestWithOffers, viewWithOffers } from './digest-offers.ts';
import { FleetService } from './fleet-service.ts';
import { tableUpload } from './views/digest.ts';

/** `all [CLUSTER] [-l SELECTOR]` */
export async function allCommand(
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
export async function showFleet(
  conversation: Conversation,
  whole: DigestWithOffers,
): Promise<void> {
  const posted = await conversation.say(viewWithOffers(whole));
  const table = tableUpload(whole.digest);
  if (!table) return;
  const shared = posted && (await conversation.upload(posted.ts, [table]));
  if (!shared?.ok) await conversation.whisper(noTableNotice(shared?.problem ?? null));
}
