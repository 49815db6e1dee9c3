import * as z from 'zod';
import { problemOf } from '../../core/node/problem.ts';
import { DAY_MS, SECOND_MS } from '../../core/node/units.ts';
import { isFromTheFuture } from '../../core/time/clock-jump.ts';
import type { Services } from '../../platform/feature.ts';
import type { Job } from '../../platform/jobs/jobs.ts';
import type { Cluster } from '../../platform/kube/cluster.ts';
import type { Rendering } from '../../platform/slack/message.ts';
import type { MessagesOf } from '../../platform/slack/messages.ts';
import type { Offers } from '../restarts/index.ts';
import type { ClusterView, ClusterViews, PastRestart } from '../sweep/index.ts';
import { viewWithOffers, withOffers } from './digest-offers.ts';
import type { DigestTables, Scheduled, SentDigest } from './records/tables.ts';
import { buildDigest, type Digest, hasNews } from './rules/digest.ts';
import { runKeyOf } from './rules/subscription.ts';
import type { Subscriptions } from './subscriptions.ts';
import { tableUpload } from './views/digest.ts';

/** How late a digest can be. */
const TICK_MS = 10 * SECOND_MS;

interface DigestSenderParts extends Pick<Services, 'config' | 'messages' | 'clock' | 'log'> {
  readonly tables: DigestTables;
  readonly subscriptions: Subscriptions;
  readonly views: ClusterViews;
  readonly offers: Offers;
}

export interface DigestScope {
  readonly clusters: readonly Cluster[];
  readonly selector: string | null;
}

/** What a digest goes on from. */
interface Past {
  readonly before: SentDigest | null;
  /** Where its restarts start. Without this, they are those of the last day. */
  readonly sinceMs?: number;
}

/** Composes digests, and sends those that are due. */
export class DigestSender {
  readonly job: Job;
  readonly #parts: DigestSenderParts;
  readonly #messages: MessagesOf<string>;

  constructor(parts: DigestSenderParts) {
    this.#parts = parts;
    this.#messages = parts.messages.register({
      name: 'digest',
      subject: z.string(),
      isCostly: true,
      render: (runKey) => this.#render(runKey),
    });
    this.job = {
      name: 'digests',
      everyMs: Math.min(TICK_MS, parts.config.SWEEP_INTERVAL || Infinity),
      run: () => this.#sendDue(),
    };
  }

  /** What the channel's digest would say now. It does not count as sent. */
  async preview(scope: DigestScope, order: Scheduled | null): Promise<Digest> {
    const past = order ? await this.#pastOf(order) : { before: null };
    return (await this.#compose(scope, past, 'current')).digest;
  }

  /** Up to when the subscription has told its channel of restarts, if it ever has. */
  async coveredUntilMs(order: Scheduled): Promise<number | undefined> {
    return (await this.#pastOf(order)).sinceMs;
  }

  async #sendDue(): Promise<void> {
    const { subscriptions, clock, log } = this.#parts;
    const nowMs = clock.nowMs();
    const due = (await subscriptions.list(nowMs)).filter(({ dueAtMs }) => dueAtMs <= nowMs);
    // Side by side, so that a channel whose cluster is out of reach delays no other.
    await Promise.all(
      due.map((order) =>
        this.#send(order).catch((error: unknown) =>
          log.error({ ...problemOf(error), channel: order.channel }, 'A digest is held up'),
        ),
      ),
    );
  }

  async #send(order: Scheduled): Promise<void> {
    const { tables, subscriptions, clock } = this.#parts;
    const { id, dueAtMs } = order;
    const key = runKeyOf(order);
    const clusters = subscriptions.clustersOf(order).map(({ name }) => name);
    const message = await this.#messages.send(key, clusters, key);
    if (message.failure) {
      const { problem, tries } = message.failure;
      const failure = { dueAtMs, tries, cause: problem.cause, next: problem.next };
      if (message.state === 'open') return subscriptions.amend(order, { failure });
      // The next digest must cover the restarts that this one would have.
      const { sinceMs = dueAtMs - DAY_MS } = await this.#pastOf(order);
      return subscriptions.advance(order, clock.nowMs(), { failure, sinceMs });
    }
    if (message.state === 'open') return;
    await tables.digestRuns.update(id, (runs) => ({
      value: runs?.pending ? { sent: runs.pending, pending: null } : runs,
      result: undefined,
    }));
    await subscriptions.advance(order, message.shown?.atMs ?? clock.nowMs());
  }

  /** Null if the run is no longer due, or has nothing to say. */
  async #render(runKey: string): Promise<Rendering<string> | null> {
    const { tables, subscriptions, offers, clock } = this.#parts;
    const order = (await subscriptions.list(clock.nowMs())).find(
      (each) => runKeyOf(each) === runKey,
    );
    if (!order) return null;
    const { id, channel, selector, changesOnly } = order;
    const clusters = subscriptions.clustersOf(order);
    const past = await this.#pastOf(order);
    const { digest, sent } = await this.#compose({ clusters, selector }, past, 'recent');
    await tables.digestRuns.set(id, { sent: past.before, pending: sent });
    if (clusters.length === 0 || (changesOnly && !hasNews(digest))) return null;
    const table = digest.isAllWell ? null : tableUpload(digest);
    const view = viewWithOffers(await withOffers(digest, offers));
    return { view, to: [{ channel }], uploads: table ? [table] : [] };
  }

  async #pastOf({ id, sinceMs, resetAtMs }: Scheduled): Promise<Past> {
    const { tables, clock } = this.#parts;
    const before = (await tables.digestRuns.get(id))?.sent ?? null;
    const starts = [before?.atMs, sinceMs, resetAtMs];
    return {
      before,
      sinceMs: starts.find((atMs) => atMs !== undefined && !isFromTheFuture(atMs, clock.nowMs())),
    };
  }

  async #compose(
    { clusters, selector }: DigestScope,
    { before, sinceMs }: Past,
    freshness: 'current' | 'recent',
  ): Promise<{ digest: Digest; sent: SentDigest }> {
    const { views: source, clock } = this.#parts;
    const views = await Promise.all(
      clusters.map((cluster) => source[freshness](cluster, selector)),
    );
    const nowMs = clock.nowMs();
    const restartsIn = async ({ cluster, briefs }: ClusterView): Promise<PastRestart[]> => {
      const picked = new Set(briefs.map(({ node }) => node));
      const restarts = await source.restartsSince(cluster, sinceMs ?? nowMs - DAY_MS);
      return restarts.filter(({ node }) => selector === null || picked.has(node));
    };
    const restarts = (await Promise.all(views.map(restartsIn))).flat();
    return buildDigest({ views, selector, restarts, before, nowMs });
  }
}
