import type { AnyBlock } from '@slack/types';
import type { Cluster } from '../../cluster/cluster.ts';
import type { Diagnosis } from '../../diagnosis/diagnosis.ts';
import { attempt } from '../../problem.ts';
import { type Desk, wontHelp } from '../../restart/desk.ts';
import type { Request, Rollout } from '../../restart/request.ts';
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
  ): Promise<{ readonly part: RestartPart; readonly request?: Request }> {
    const { leak, node } = diagnosis;
    if (!leak || !node) return { part: NO_RESTART };
    if (leak.restartHelps === false) return { part: textPart('No restart: ', wontHelp(leak)) };
    const offer = await this.#deskOf(cluster).offer(node, { by, diagnosis });
    return { part: offerPart(offer), request: offer.kind === 'open' ? offer.request : undefined };
  }

  /** Has the message rewritten when its request is approved, here or anywhere else. */
  async follow(
    cluster: Cluster,
    item: Request | Rollout | null | undefined,
    posted: Posted | null,
    { isSummary = false } = {},
  ): Promise<void> {
    if (!posted || item?.state.kind !== 'pending') return;
    const place = { ...posted, responseUrl: null, userId: null, isSummary };
    // Failing costs little: a click attaches the message too.
    await attempt(this.#deskOf(cluster).attach(item, place));
  }

  /** For a digest or an alert: one button for all the nodes that share a cause. */
  async blocksFor(cluster: Cluster, diagnoses: readonly Diagnosis[]): Promise<AnyBlock[]> {
    const leaking = diagnoses.filter(({ leak }) => leak);
    const [first] = leaking;
    // With restarts off, saying so in every digest would be noise.
    if (!first || cluster.config.RESTART_APPROVERS.length === 0) return [];
    const isRolling = leaking.length > 1 && first.leak?.restartHelps !== false;
    const { blocks, buttons } = (
      await (isRolling ? this.rolling(cluster, leaking) : this.forSummary(cluster, first, null))
    ).part;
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

  async rolling(
    cluster: Cluster,
    diagnoses: readonly Diagnosis[],
  ): Promise<{ readonly part: RestartPart; readonly rollout: Rollout | null }> {
    const offered = await attempt(this.#deskOf(cluster).offerRollout(diagnoses));
    return offered.ok
      ? { part: rolloutOfferPart(offered.value), rollout: offered.value.rollout }
      : { part: offerPart({ kind: 'refused', problem: offered.problem }), rollout: null };
  }
}
