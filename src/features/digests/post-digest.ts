import { attempt } from '../../core/node/problem.ts';
import type { Destination } from '../../platform/slack/delivery.ts';
import { Messenger } from '../../platform/slack/messenger.ts';
import type { Log } from '../../platform/system/log-port.ts';
import {
  type CauseOffer,
  causeOfferBlocks,
  CauseOffers,
  type GrantReport,
} from '../restarts/index.ts';
import type { Digest } from './rules/digest.ts';
import { digestView, tableUpload } from './views/digest.ts';

/** A cause with a single node costs a few reads of the API server. */
const MAX_CAUSES_WITH_OFFERS = 3;

export interface DigestWithOffers {
  readonly digest: Digest;
  /** For the first few causes, in their order. */
  readonly offers: readonly (CauseOffer | null)[];
  /** The standing approvals of its clusters. */
  readonly grants: readonly GrantReport[];
}

export async function withOffers(digest: Digest, restarts: CauseOffers): Promise<DigestWithOffers> {
  const unreachable = digest.views.filter(({ problem }) => problem).map(({ cluster }) => cluster);
  const offers = digest.groups
    .slice(0, MAX_CAUSES_WITH_OFFERS)
    .map(async (group) => (unreachable.includes(group.cluster) ? null : restarts.forCause(group)));
  const grants = digest.views.map(({ cluster }) => restarts.grantsIn(cluster));
  return { digest, offers: await Promise.all(offers), grants: (await Promise.all(grants)).flat() };
}

/** Attachments, which wait until the message is recorded. It never fails. */
export type FollowUp = () => Promise<void>;

export async function postDigest(
  { messenger, log }: { readonly messenger: Messenger; readonly log: Log },
  { digest, offers, grants }: DigestWithOffers,
  to: Destination,
): Promise<FollowUp> {
  const view = digestView(digest, offers.map(causeOfferBlocks), to.mayRepeat, grants);
  const posted = await messenger.post(to.channel, view);
  return async () => {
    const table = digest.isAllWell ? null : tableUpload(digest);
    const shared = table && (await attempt(messenger.upload(posted, [table])));
    if (shared?.ok === false) log.warn(shared.problem, "A digest's table was not shared");
  };
}
