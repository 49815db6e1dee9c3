import type { Clock } from '../clock.ts';
import type { Cluster } from '../cluster/cluster.ts';
import type { Log } from '../log.ts';
import { problemOf } from '../problem.ts';
import { Records } from '../store/records.ts';
import type { Store } from '../store/store.ts';
import { type AlertStep, type Episode, dueAlerts } from './alert-rules.ts';
import { PostOnce } from './post-once.ts';
import type { Publisher } from './publisher.ts';
import type { Snoozes } from './snoozes.ts';
import type { Tracked } from './tracked.ts';

/** The rest wait for the next sweep: Slack allows about one message a second in a channel. */
const MAX_ALERTS_PER_SWEEP = 5;

interface PostedEpisode extends Episode {
  readonly thread: string;
}

export interface AlerterParts {
  readonly store: Store;
  readonly snoozes: Snoozes;
  readonly publisher: Publisher;
  readonly clock: Clock;
  readonly log: Log;
}

/** Posts what `dueAlerts` decides, and remembers it. */
export class Alerter {
  readonly #parts: AlerterParts;
  readonly #episodes: Records<readonly PostedEpisode[]>;
  readonly #once: PostOnce<PostedEpisode>;

  constructor(parts: AlerterParts) {
    this.#parts = parts;
    this.#episodes = new Records(parts.store, 'episodes');
    this.#once = new PostOnce(parts.store, 'alert-post', parts.clock);
  }

  async review(cluster: Cluster, nodes: readonly Tracked[], signal: AbortSignal): Promise<void> {
    const { ALERT_CHANNEL: channel, ALERT_MIN_SEVERITY: minSeverity } = cluster.config;
    if (channel === null) return;
    const { snoozes, clock, log } = this.#parts;
    const nowMs = clock.nowMs();
    // A new channel has heard nothing yet, and cannot reply in the old one's threads.
    const key = `${cluster.name}/${channel}`;
    const episodes = (await this.#episodes.get(key)) ?? [];
    const active = await snoozes.active(cluster.name, nowMs);
    const situation = { cluster: cluster.name, nodes, minSeverity, snoozes: active, nowMs };
    for (const step of dueAlerts(situation, episodes).slice(0, MAX_ALERTS_PER_SWEEP)) {
      const before = episodes.find(({ cause }) => cause === step.episode.cause);
      const thread = step.alert.kind === 'raised' ? null : (before?.thread ?? null);
      await this.#post(step, { key, channel, thread }, signal).catch((error: unknown) =>
        log.error({ ...problemOf(error), cluster: cluster.name }, 'An alert is held up'),
      );
    }
  }

  async #post(
    { alert, episode }: AlertStep,
    { key, channel, thread }: { key: string; channel: string; thread: string | null },
    signal: AbortSignal,
  ): Promise<void> {
    const said = await this.#once.run(
      `${key}/${episode.cause}/${episode.serial}`,
      async (mayRepeat) => {
        const post = await this.#parts.publisher.prepareAlert(alert, {
          channel,
          thread,
          mayRepeat,
        });
        return async () => ({ ...episode, thread: await post() });
      },
      signal,
    );
    if (said === null) return;
    await this.#episodes.update(key, (current) => {
      const known = current?.find(({ cause }) => cause === said.cause);
      if (known && known.serial >= said.serial) return { value: current, result: undefined };
      const others = (current ?? []).filter((other) => other !== known);
      return { value: [...others, said], result: undefined };
    });
  }
}
