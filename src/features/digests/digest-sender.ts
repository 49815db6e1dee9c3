import { hasCode, problemOf } from '../../core/node/problem.ts';
import { DAY_MS, SECOND_MS } from '../../core/node/units.ts';
import { isFromTheFuture } from '../../core/time/clock-jump.ts';
import type { Config } from '../../platform/config/types.ts';
import type { Job } from '../../platform/jobs/jobs.ts';
import type { Cluster } from '../../platform/kube/cluster.ts';
import { Messenger } from '../../platform/slack/messenger.ts';
import { PostOnce } from '../../platform/slack/post-once.ts';
import { isLastingRefusal } from '../../platform/slack/slack-call.ts';
import type { Clock } from '../../platform/system/clock-port.ts';
import type { Log } from '../../platform/system/log-port.ts';
import type { CauseOffers } from '../restarts/index.ts';
import type { ClusterView, ClusterViews, Restart } from '../sweep/index.ts';
import { type FollowUp, postDigest, withOffers } from './post-digest.ts';
import type { DigestTables } from './records/tables.ts';
import { afterFailedTry, isBackingOff, MAX_REFUSALS } from './rules/digest-failure.ts';
import { buildDigest, type Digest, hasNews, type SentDigest } from './rules/digest.ts';
import type { Scheduled } from './rules/subscription.ts';
import type { Subscriptions } from './subscriptions.ts';

/** How late a digest can be. */
const TICK_MS = 10 * SECOND_MS;

export interface DigestSenderParts {
  readonly config: Pick<Config, 'SWEEP_INTERVAL'>;
  readonly tables: Pick<DigestTables, 'digestRuns' | 'digestPosts'>;
  readonly subscriptions: Subscriptions;
  readonly views: ClusterViews;
  readonly offers: CauseOffers;
  readonly messenger: Messenger;
  readonly clock: Clock;
  readonly log: Log;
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

const NO_PAST: Past = { before: null };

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
    const past = order ? await this.#pastOf(order) : NO_PAST;
    return (await this.#compose(scope, past, 'current')).digest;
  }

  /** Up to when the subscription has told its channel of restarts, if it ever has. */
  async coveredUntilMs(order: Scheduled): Promise<number | undefined> {
    return (await this.#pastOf(order)).sinceMs;
  }

  async #sendDue(signal: AbortSignal): Promise<void> {
    const { subscriptions, clock, log } = this.#parts;
    const nowMs = clock.nowMs();
    const due = (await subscriptions.list(nowMs)).filter((order) => isDue(order, nowMs));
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
    const { tables, subscriptions, offers, messenger, clock, log } = this.#parts;
    const { id, channel, selector, changesOnly, dueAtMs } = order;
    const clusters = subscriptions.clustersOf(order);
    let followUp: FollowUp | undefined;
    const prepare = async (mayRepeat: boolean): Promise<() => Promise<number>> => {
      const past = await this.#pastOf(order);
      const { digest, sent } = await this.#compose({ clusters, selector }, past, 'recent');
      const isSilent = clusters.length === 0 || (changesOnly && !hasNews(digest));
      const whole = isSilent ? null : await withOffers(digest, offers);
      await tables.digestRuns.set(id, { dueAtMs, sent, before: past.before });
      return async () => {
        if (whole) followUp = await postDigest({ messenger, log }, whole, { channel, mayRepeat });
        return clock.nowMs();
      };
    };
    const sentAtMs = await this.#once
      .run(postIdOf(order), prepare, signal)
      .catch(async (error: unknown) => {
        if (!hasCode(error, 'store-unavailable')) await this.#noteFailure(order, error);
        throw error;
      });
    if (sentAtMs === null) return;
    await followUp?.();
    await subscriptions.advance(order, sentAtMs);
  }

  async #noteFailure(order: Scheduled, error: unknown): Promise<void> {
    const { tables, subscriptions, clock } = this.#parts;
    const { id, dueAtMs } = order;
    const failure = afterFailedTry(order.failure, {
      dueAtMs,
      atMs: clock.nowMs(),
      problem: problemOf(error),
      isLasting: isLastingRefusal(error),
    });
    if (failure.refusals < MAX_REFUSALS) return subscriptions.noteFailure(order, failure);
    // The channel never saw this digest, so the next one must compare with the one before it.
    const { before, sinceMs = dueAtMs - DAY_MS } = await this.#pastOf(order);
    await (before
      ? tables.digestRuns.set(id, { dueAtMs, sent: before, before })
      : tables.digestRuns.delete(id));
    await subscriptions.giveUp(order, failure, sinceMs);
  }

  /** A run counts as sent once its subscription has moved on to another time. */
  async #pastOf({ id, dueAtMs, sinceMs, resetAtMs }: Scheduled): Promise<Past> {
    const { tables, clock } = this.#parts;
    const run = await tables.digestRuns.get(id);
    const nowMs = clock.nowMs();
    // After a reset, the run that a clock ahead sent early can be due once more.
    const isUnsent = run?.dueAtMs === dueAtMs && !isFromTheFuture(run.sent.atMs, nowMs);
    const before = run && (isUnsent ? run.before : run.sent);
    const starts = [before?.atMs, sinceMs, resetAtMs];
    return {
      before,
      sinceMs: starts.find((atMs) => atMs !== undefined && !isFromTheFuture(atMs, nowMs)),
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
    const restartsIn = async ({ cluster, statuses }: ClusterView): Promise<Restart[]> => {
      const picked = new Set(statuses.map(({ node }) => node));
      const restarts = await source.restartsSince(cluster, sinceMs ?? nowMs - DAY_MS);
      return restarts.filter(({ node }) => selector === null || picked.has(node));
    };
    const restarts = (await Promise.all(views.map(restartsIn))).flat();
    return buildDigest({ views, selector, restarts, before, nowMs });
  }
}

function isDue({ dueAtMs, failure }: Scheduled, nowMs: number): boolean {
  return dueAtMs <= nowMs && !(failure?.dueAtMs === dueAtMs && isBackingOff(failure, nowMs));
}

/** A clock that was ahead has used up the ids of runs that are still to come, so a reset changes them. */
function postIdOf({ id, dueAtMs, resetAtMs }: Scheduled): string {
  return resetAtMs === undefined ? `${id}/${dueAtMs}` : `${id}/${dueAtMs}/${resetAtMs}`;
}
