import type { View } from '../../platform/slack/views/blocks.ts';
import {
  type Offer,
  causeOfferBlocks,
  type Offers,
  type StandingReport,
} from '../restarts/index.ts';
import type { Digest } from './rules/digest.ts';
import { digestView } from './views/digest.ts';

/** A cause with a single node costs a few reads of the API server. */
const MAX_CAUSES_WITH_OFFERS = 3;

export interface DigestWithOffers {
  readonly digest: Digest;
  /** For the first few causes, in their order. */
  readonly offers: readonly (Offer | null)[];
  /** The standing approvals of its clusters. */
  readonly standing: readonly StandingReport[];
}

export async function withOffers(digest: Digest, restarts: Offers): Promise<DigestWithOffers> {
  const unreachable = digest.views.filter(({ problem }) => problem).map(({ cluster }) => cluster);
  const offers = digest.groups
    .slice(0, MAX_CAUSES_WITH_OFFERS)
    .map(async (group) => (unreachable.includes(group.cluster) ? null : restarts.forCause(group)));
  const standing = digest.views.map(({ cluster }) => restarts.standingIn(cluster));
  return {
    digest,
    offers: await Promise.all(offers),
    standing: (await Promise.all(standing)).flat(),
  };
}

export function viewWithOffers({ digest, offers, standing }: DigestWithOffers): View {
  return digestView(digest, offers.map(causeOfferBlocks), standing);
}
