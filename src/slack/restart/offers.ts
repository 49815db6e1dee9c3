import type { AnyBlock } from '@slack/types';
import type { Cluster } from '../../cluster/cluster.ts';
import type { Diagnosis } from '../../diagnosis/diagnosis.ts';
import { attempt } from '../../problem.ts';
import { type Desk, type Offer, wontHelp } from '../../restart/desk.ts';
import { truncate } from '../../units.ts';
import { ACTIONS, SHARED_BLOCK } from '../action-ids.ts';
import type { Posted } from '../conversation.ts';
import { actions } from '../views/blocks.ts';
import { NO_RESTART, type RestartPart } from '../views/summary.ts';
import { offerPart, rolloutOfferPart, textPart } from './offer-view.ts';

export type DeskOf = (cluster: Cluster) => Desk;

/** Puts restart buttons into messages about leaks. */
export class RestartOffers {
  readonly #deskOf: DeskOf;

  constructor(deskOf: DeskOf) {
    this.#deskOf = deskOf;
  }

  /** For a check's summary. Call `follow` once that is posted. */
  async forSummary(
    cluster: Cluster,
    diagnosis: Diagnosis,
    by: string | null,
  ): Promise<{ readonly part: RestartPart; readonly offer: Offer | null }> {
    const { leak, node } = diagnosis;
    if (!leak || !node) return { part: NO_RESTART, offer: null };
    if (leak.restartHelps === false)
      return { part: textPart('No restart: ', wontHelp(leak)), offer: null };
    const offer = await this.#deskOf(cluster).offer(node, { by, diagnosis });
    return { part: offerPart(offer), offer };
  }

  /** Has the message rewritten when its request is approved, here or anywhere else. */
  async follow(cluster: Cluster, offer: Offer | null, posted: Posted | null): Promise<void> {
    if (!posted || offer?.kind !== 'open' || offer.request.state.kind !== 'pending') return;
    // Failing costs little: a click attaches the message too.
    await attempt(
      this.#deskOf(cluster).attach(offer.request, { ...posted, responseUrl: null, userId: null }),
    );
  }

  /** For a digest or an alert: one button for all the nodes that share a cause. */
  async blocksFor(cluster: Cluster, diagnoses: readonly Diagnosis[]): Promise<AnyBlock[]> {
    const leaking = diagnoses.filter(({ leak }) => leak);
    const [first] = leaking;
    // With restarts off, saying so in every digest would be noise.
    if (!first || cluster.config.RESTART_APPROVERS.length === 0) return [];
    const isRolling = leaking.length > 1 && first.leak?.restartHelps !== false;
    const { blocks, buttons } = isRolling
      ? await this.rolling(cluster, leaking)
      : (await this.forSummary(cluster, first, null)).part;
    // Among several causes, "Restart kubelet" would not say which.
    const [button] = buttons.map((each) =>
      !isRolling && each.action_id === ACTIONS.approve
        ? { ...each, text: { ...each.text, text: truncate(`Restart ${first.node}`, 75) } }
        : each,
    );
    const row = actions([button ?? null]);
    const shared = row && { ...row, block_id: `${SHARED_BLOCK}${button?.value}` };
    return [...blocks, shared].filter((block) => block !== null);
  }

  async rolling(cluster: Cluster, diagnoses: readonly Diagnosis[]): Promise<RestartPart> {
    const offered = await attempt(this.#deskOf(cluster).offerRollout(diagnoses));
    return offered.ok
      ? rolloutOfferPart(offered.value)
      : offerPart({ kind: 'refused', ...offered });
  }
}
