import type { Clock } from '../clock.ts';
import type { Cluster } from '../cluster/cluster.ts';
import type { Log } from '../log.ts';
import { problemOf } from '../problem.ts';
import type { Audit } from '../restart/audit.ts';
import { Records } from '../store/records.ts';
import type { Store } from '../store/store.ts';
import { DAY_MS } from '../units.ts';
import { type Digest, type Restart, type Told, buildDigest, hasNews } from './digest.ts';
import { PostOnce } from './post-once.ts';
import type { FollowUp, Publisher } from './publisher.ts';
import type { Scheduled, Subscriptions } from './subscriptions.ts';
import type { Viewer } from './viewer.ts';

export interface DigesterParts {
  readonly store: Store;
  readonly subscriptions: Subscriptions;
  readonly viewer: Viewer;
  readonly audit: Pick<Audit, 'restartsSince'>;
  readonly publisher: Publisher;
  readonly clock: Clock;
  readonly log: Log;
}

export interface DigestScope {
  readonly clusters: readonly Cluster[];
  readonly selector: string | null;
}

/** Saved before a digest is posted, so that no crash can come between the two. */
interface Telling {
  readonly dueAtMs: number;
  readonly told: Told;
  readonly before: Told | null;
}

/** Sends the digests that are due. */
export class Digester {
  readonly #parts: DigesterParts;
  readonly #told: Records<Telling>;
  readonly #once: PostOnce<number>;

  constructor(parts: DigesterParts) {
    this.#parts = parts;
    this.#told = new Records(parts.store, 'digest-told', 400 * DAY_MS);
    this.#once = new PostOnce(parts.store, 'digest-post', parts.clock);
  }

  async sendDue(signal: AbortSignal): Promise<void> {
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

  /** What the channel's digest would say now. It does not count as sent. */
  async preview(scope: DigestScope, order: Scheduled | null): Promise<Digest> {
    const before = order && (await this.#lastTold(order));
    return (await this.#compose(scope, before, 'current')).digest;
  }

  async #send(order: Scheduled, signal: AbortSignal): Promise<void> {
    const { subscriptions, publisher, clock } = this.#parts;
    const { id, channel, selector, changesOnly, dueAtMs } = order;
    const clusters = subscriptions.clustersOf(order);
    let followUp: FollowUp | undefined;
    const prepare = async (mayRepeat: boolean): Promise<() => Promise<number>> => {
      const before = await this.#lastTold(order);
      const { digest, told } = await this.#compose({ clusters, selector }, before, 'recent');
      const silent = clusters.length === 0 || (changesOnly && !hasNews(digest));
      const post = silent ? null : await publisher.prepareDigest(digest, { channel, mayRepeat });
      await this.#told.set(id, { dueAtMs, told, before });
      return async () => {
        followUp = await post?.();
        return clock.nowMs();
      };
    };
    const sentAtMs = await this.#once.run(`${id}/${dueAtMs}`, prepare, signal);
    if (sentAtMs === null) return;
    await followUp?.();
    await subscriptions.advance(order, sentAtMs);
  }

  /** A digest has been told once its order has moved on to a later time. */
  async #lastTold({ id, dueAtMs }: Scheduled): Promise<Told | null> {
    const telling = await this.#told.get(id);
    return telling && (telling.dueAtMs === dueAtMs ? telling.before : telling.told);
  }

  async #compose(
    { clusters, selector }: DigestScope,
    before: Told | null,
    freshness: 'current' | 'recent',
  ): Promise<{ digest: Digest; told: Told }> {
    const { viewer, audit, clock } = this.#parts;
    const views = await Promise.all(
      clusters.map((cluster) => viewer[freshness](cluster, selector)),
    );
    const nowMs = clock.nowMs();
    const restartsOn = async (cluster: Cluster, index: number): Promise<Restart[]> => {
      const picked = new Set(views[index]?.standings.map(({ node }) => node));
      return (await audit.restartsSince(cluster.name, before?.atMs ?? nowMs - DAY_MS))
        .filter(({ node }) => selector === null || picked.has(node))
        .map(({ node, outcome }) => ({ cluster: cluster.name, node, outcome }));
    };
    const restarts = (await Promise.all(clusters.map(restartsOn))).flat();
    return buildDigest({ views, selector, restarts, before, nowMs });
  }
}
