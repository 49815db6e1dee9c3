import type { AnyBlock } from '@slack/types';
import { processOf } from '../../../core/node/node-process.ts';
import { keyOf } from '../../../core/node/target.ts';
import { plural } from '../../../core/node/units.ts';
import { live } from '../../../platform/slack/live-blocks.ts';
import { ACTIONS } from '../../../platform/slack/views/action-ids.ts';
import { bold, button, paragraph, prose, time } from '../../../platform/slack/views/blocks.ts';
import type { Offer } from '../offers.ts';
import { exclusionsOf } from '../rules/approval.ts';
import { wontHelp } from '../rules/restart-outcome.ts';
import { consentersOf, exclusionLines } from './lines.ts';
import { restartBlocks, sharedRow } from './restart.ts';

// What a summary, an alert or a digest shows of a restart. Its buttons are live blocks, so they
// give way to what became of them while the rest of the message stays.

/** The names of the kinds of message that render those blocks again. */
export const LIVE_OFFER = 'restart-offer';
export const LIVE_REVIEW = 'restart-review';

export const EXPIRED_BUTTON = paragraph([
  'The restart button has expired. Check the node again for a fresh one.',
]);

/** For a summary: a restart's button with all that an approver should know, or why there is none. */
export function offerPart(offer: Offer | null): (AnyBlock | null)[] {
  return offer ? blocksOf(offer, false) : [];
}

/** For a cause in an alert or a digest. */
export function causeOfferBlocks(offer: Offer | null): AnyBlock[] {
  if (!offer) return [];
  const exceptions = exclusionLines(
    '✋ The standing approval needs a person for ',
    exclusionsOf(offer.needPerson ?? []),
  );
  return [paragraph(...exceptions), ...blocksOf(offer, true)].filter((block) => block !== null);
}

function blocksOf(offer: Offer, isShared: boolean): (AnyBlock | null)[] {
  const labelled = (label: string, text: string): (AnyBlock | null)[] => [
    paragraph([bold(label), ...prose(text)]),
  ];
  switch (offer.kind) {
    case 'useless':
      return labelled('No restart: ', wontHelp(offer.cure));
    case 'refused':
      return labelled('No restart from here: ', `${offer.problem.cause} ${offer.problem.next}`);
    case 'covered':
      return [
        paragraph([
          `🔁 Covered by the standing approval of ${consentersOf(offer.approval.consents)} until `,
          time(offer.approval.untilMs),
          '. Each node is restarted when it is due.',
        ]),
      ];
    case 'review': {
      const { cluster, cause, nodes } = offer;
      const blocks = [reviewBlock(cluster, cause, nodes)].filter((block) => block !== null);
      return [live({ kind: LIVE_REVIEW, cluster, subject: { cluster, cause } }, blocks)];
    }
    case 'open': {
      const { cluster, id } = offer.report;
      const subject = { cluster, id, process: processOf(offer.report), isShared };
      const blocks = restartBlocks(offer.report, { isShared }).filter((block) => block !== null);
      return [live({ kind: LIVE_OFFER, cluster, subject }, blocks)];
    }
  }
}

/** `nodes` is null once the bot no longer keeps the count true. */
export function reviewBlock(cluster: string, cause: string, nodes: number | null): AnyBlock | null {
  if (nodes === 0) return paragraph(['No node is waiting for a restart for this leak now.']);
  const key = keyOf(cluster, cause);
  const label = `Plan ${nodes === null ? 'restarts' : plural(nodes, 'restart')}…`;
  return sharedRow(key, button(label, ACTIONS.reviewRollout, key));
}
