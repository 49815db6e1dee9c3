import {
  type ClusterView,
  type Digest,
  type Restart,
  type SentDigest,
  buildDigest,
  hasNews,
} from '../../fleet/digest.ts';
import type { Scheduled } from '../../fleet/subscription.ts';
import { problemOf } from '../../model/problem.ts';
import type { Config } from '../../model/settings.ts';
import { DAY_MS, SECOND_MS } from '../../model/units.ts';
import type { Clock } from '../ports/clock.ts';
import type { Cluster } from '../ports/cluster.ts';
import type { Job } from '../ports/jobs.ts';
import type { Log } from '../ports/log.ts';
import type { FollowUp, Publisher } from '../ports/publisher.ts';
import type { Tables } from '../ports/tables.ts';
import type { CauseOffers } from './cause-offers.ts';
import type { ClusterViews } from './cluster-views.ts';
import { PostOnce } from './post-once.ts';
import type { Subscriptions } from './subscriptions.ts';

/** How late a digest can be. */
const TICK_MS = 10 * SECOND_MS;

export interface DigestSenderParts {
  readonly config: Pick<Config, 'SWEEP_INTERVAL'>;
  readonly tables: Pick<Tables, 'digestRuns' | 'digestPosts'>;
  readonly subscriptions: Subscriptions;
  readonly views: ClusterViews;
  readonly offers: CauseOffers;
  readonly publisher: Publisher;
  readonly clock: Clock;
  readonly log: Log;
}

export interface DigestScope {
  readonly clusters: readonly Cluster[];
  readonly selector: string | null;
}

/** Composes digests, and sends those that are due. */
export class DigestSender {
  readonly job: Job;
  readonly #parts: DigestSenderParts;
  readonly #once: PostOnce<number>;

  constructor(parts: DigestSenderParts) {
    this.#parts = parts;
    this.#once = new PostOnce(parts.tables.digestPosts, parts.clock);
    this.job = {
      name: 'digests',
      everyMs: Math.min(TICK_MS, parts.config.SWEEP_INTERVAL || Infinity),
      run: (signal) => this.#sendDue(signal),
    };
  }

  /** What the channel's digest would say now. It does not count as sent. */
  async preview(scope: DigestScope, order: Scheduled | null): Promise<Digest> {
    const before = order && (await this.#lastSent(order));
    return (await this.#compose(scope, before, 'current')).digest;
  }

  async #sendDue(signal: AbortSignal): Promise<void> {
    const { subscriptions, clock, log } = this.#parts;
    const nowMs = clock.nowMs();
    const due = (await subscriptions.list(nowMs)).filter(({ dueAtMs }) => dueAtMs <= nowMs);
    // Side by side, so that a channel whose cluster is out of reach delays no other.
    await Promise.all(
      due.map((order) =>
        this.#send(order, signal).catch((error: unknown) =>
          log.error({ ...problemOf(error), channel: order.channel }, 'A digest is held up'),
        ),
      ),
    );
  }

  async #send(order: Scheduled, signal: AbortSignal): Promise<void> {
    const { tables, subscriptions, offers, publisher, clock } = this.#parts;
    const { id, channel, selector, changesOnly, dueAtMs } = order;
    const clusters = subscriptions.clustersOf(order);
    let followUp: FollowUp | undefined;
    const prepare = async (mayRepeat: boolean): Promise<() => Promise<number>> => {
      const before = await this.#lastSent(order);
      const { digest, sent } = await this.#compose({ clusters, selector }, before, 'recent');
      const isSilent = clusters.length === 0 || (changesOnly && !hasNews(digest));
      const whole = isSilent ? null : await offers.forDigest(digest);
      await tables.digestRuns.set(id, { dueAtMs, sent, before });
      return async () => {
        if (whole) followUp = await publisher.postDigest(whole, { channel, mayRepeat });
        return clock.nowMs();
      };
    };
    const sentAtMs = await this.#once.run(`${id}/${dueAtMs}`, prepare, signal);
    if (sentAtMs === null) return;
    await followUp?.();
    await subscriptions.advance(order, sentAtMs);
  }

  /** A run counts as sent once its subscription has moved on to a later time. */
  async #lastSent({ id, dueAtMs }: Scheduled): Promise<SentDigest | null> {
    const run = await this.#parts.tables.digestRuns.get(id);
    return run && (run.dueAtMs === dueAtMs ? run.before : run.sent);
  }

  async #compose(
    { clusters, selector }: DigestScope,
    before: SentDigest | null,
    freshness: 'current' | 'recent',
  ): Promise<{ digest: Digest; sent: SentDigest }> {
    const { views: source, clock } = this.#parts;
    const views = await Promise.all(
      clusters.map((cluster) => source[freshness](cluster, selector)),
    );
    const nowMs = clock.nowMs();
    const restartsIn = async ({ cluster, statuses }: ClusterView): Promise<Restart[]> => {
      const picked = new Set(statuses.map(({ node }) => node));
      const restarts = await source.restartsSince(cluster, before?.atMs ?? nowMs - DAY_MS);
      return restarts.filter(({ node }) => selector === null || picked.has(node));
    };
    const restarts = (await Promise.all(views.map(restartsIn))).flat();
    return buildDigest({ views, selector, restarts, before, nowMs });
  }
}
