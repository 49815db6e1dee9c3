import { attempt, ProblemError } from '../../core/node/problem.ts';
import type { Actor, Person } from '../../platform/access/actor.ts';
import type { Services } from '../../platform/feature.ts';
import type { Cluster } from '../../platform/kube/cluster.ts';
import type { Offers } from '../restarts/index.ts';
import type { ClusterViews } from '../sweep/index.ts';
import { type DigestWithOffers, withOffers } from './digest-offers.ts';
import type { DigestSender } from './digest-sender.ts';
import type { Scheduled } from './records/tables.ts';
import { buildDigest } from './rules/digest.ts';
import { parseOrder } from './rules/subscription.ts';
import type { Subscriptions } from './subscriptions.ts';

interface FleetServiceParts extends Pick<Services, 'config' | 'access' | 'clock'> {
  readonly views: ClusterViews;
  readonly offers: Offers;
  readonly digests: DigestSender;
  readonly subscriptions: Subscriptions;
}

/** The part of the fleet that someone asks about. Null stands for all that they may see. */
export interface FleetQuery {
  readonly cluster: string | null;
  readonly selector: string | null;
}

export interface DigestOrder {
  /** The schedule, and perhaps a cluster's name. */
  readonly words: readonly string[];
  readonly selector: string | null;
  readonly changesOnly: boolean;
}

/** The use cases about many nodes at once: `all` and `digest`. */
export class FleetService {
  readonly #parts: FleetServiceParts;

  constructor(parts: FleetServiceParts) {
    this.#parts = parts;
  }

  /** Throws if no cluster has anything to show. */
  async overview(actor: Actor, { cluster, selector }: FleetQuery): Promise<DigestWithOffers> {
    const { access, offers, clock } = this.#parts;
    const views = await Promise.all(
      access.clustersOf(actor, cluster).map((each) => this.#parts.views.current(each, selector)),
    );
    const problem = views[0]?.problem;
    if (problem && views.every((each) => each.problem && each.briefs.length === 0)) {
      throw new ProblemError(problem);
    }
    const input = { views, selector, restarts: [], before: null, nowMs: clock.nowMs() };
    return withOffers(buildDigest(input).digest, offers);
  }

  /** The digests that the actor's channel gets. */
  async subscriptionsOf({ channelId }: Actor): Promise<Scheduled[]> {
    const { subscriptions, clock } = this.#parts;
    return (await subscriptions.list(clock.nowMs())).filter(({ channel }) => channel === channelId);
  }

  /** With an empty query, it is the channel's own digest, if it has one. */
  async digestNow(actor: Actor, { cluster, selector }: FleetQuery): Promise<DigestWithOffers> {
    const { access, subscriptions, digests, offers } = this.#parts;
    const visible = access.clustersOf(actor, cluster);
    const orders = await this.subscriptionsOf(actor);
    const order = cluster === null && selector === null ? orders.at(-1) : undefined;
    const ordered = order ? subscriptions.clustersOf(order) : [];
    const digest =
      order && ordered.length > 0
        ? await digests.preview({ clusters: ordered, selector: order.selector }, order)
        : await digests.preview({ clusters: visible, selector }, null);
    return withOffers(digest, offers);
  }

  /** Replaces the digest that the channel asked for before, and says whether there was one. */
  async subscribe(
    person: Person,
    { words, selector, changesOnly }: DigestOrder,
  ): Promise<{ order: Scheduled; replaced: boolean }> {
    const { config, access, subscriptions, digests, clock } = this.#parts;
    const names = access.clustersOf(person).map(({ name }) => name);
    const { schedule, cluster } = parseOrder(words, names, config.DIGEST_TIMEZONE);
    const clusters = access.clustersOf(person, cluster);
    const own = (await this.subscriptionsOf(person)).filter(({ source }) => source === 'command');
    const before = own.flatMap((order) => subscriptions.clustersOf(order));
    await access.requireApproverWhereNamed(person, [...clusters, ...before]);
    if (selector !== null) await trySelector(clusters, selector);
    const sinceMs = own[0] && (await digests.coveredUntilMs(own[0]));
    const wanted = { channel: person.channelId, schedule, cluster, selector, changesOnly, sinceMs };
    return {
      order: await subscriptions.subscribe(wanted, clock.nowMs()),
      replaced: own.length > 0,
    };
  }

  /** Ends the digest that the channel asked for. One from the settings stays. */
  async unsubscribe(person: Person): Promise<{ ended: boolean; hasConfigured: boolean }> {
    const { access, subscriptions } = this.#parts;
    const orders = await this.subscriptionsOf(person);
    const own = orders.find(({ source }) => source === 'command');
    if (own) {
      await access.requireApproverWhereNamed(person, subscriptions.clustersOf(own));
      await subscriptions.unsubscribe(person.channelId);
    }
    return { ended: !!own, hasConfigured: orders.some(({ source }) => source === 'settings') };
  }
}

/** Only an API server knows the grammar, and one that accepts it is enough. */
async function trySelector(clusters: readonly Cluster[], selector: string): Promise<void> {
  const answers = await Promise.all(clusters.map(({ nodes }) => attempt(nodes.list({ selector }))));
  const [first] = answers;
  if (first && !first.ok && !answers.some(({ ok }) => ok)) throw new ProblemError(first.problem);
}
