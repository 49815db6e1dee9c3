import { problemOf } from '../../core/node/problem.ts';
import { snoozeNameOf } from '../../core/node/snooze-name.ts';
import type { ClusterEntry } from '../../core/node/timeline.ts';
import { plural } from '../../core/node/units.ts';
import type { ClusterConfig } from '../../platform/config/types.ts';
import type { Cluster } from '../../platform/kube/cluster.ts';
import { PostOnce } from '../../platform/slack/post-once.ts';
import type { Clock } from '../../platform/system/clock-port.ts';
import type { Log } from '../../platform/system/log-port.ts';
import {
  type NodeRepository,
  type Roster,
  briefsOf,
  Timeline,
  type TrackedNode,
} from '../nodes/index.ts';
import type { CauseOffers } from '../restarts/index.ts';
import { PressureAlerter, type PressureAlerterParts } from './pressure-alerter.ts';
import type { Publisher } from './publisher.ts';
import { readSnoozes } from './read-snoozes.ts';
import type { IncidentTables } from './records/tables.ts';
import {
  type Alert,
  type AlertStep,
  dueAlerts,
  type Episode,
  kubeletsOf,
  besideKubelets,
  type PostedEpisode,
  type Situation,
  type Watched,
} from './rules/alert-rules.ts';
import { whomToNotify } from './rules/whom-to-notify.ts';

/** The rest wait for the next sweep: Slack allows about one message a second in a channel. */
const MAX_ALERTS_PER_SWEEP = 5;

export interface AlerterParts {
  readonly tables: PressureAlerterParts['tables'] &
    Pick<IncidentTables, 'episodes' | 'alertPosts' | 'snoozes'>;
  readonly nodes: NodeRepository;
  readonly offers: CauseOffers;
  readonly publisher: Publisher;
  readonly timeline: Pick<Timeline, 'note'>;
  readonly clock: Clock;
  readonly log: Log;
}

/** A new channel has heard nothing yet, and cannot reply in the old one's threads. */
export function episodesKey(cluster: string, channel: string): string {
  return `${cluster}/${channel}`;
}

/** Release c082136 takes every episode under the plain key for a kubelet's. */
export function otherEpisodesKey(cluster: string, channel: string): string {
  return `${episodesKey(cluster, channel)}/others`;
}

/** The leaks that one list of episodes is about. */
interface Lane {
  readonly key: string;
  readonly watched: (nodes: readonly TrackedNode[]) => readonly Watched[];
}

interface Review {
  readonly config: ClusterConfig;
  readonly channel: string;
  readonly roster: Roster;
  readonly situation: Omit<Situation, 'nodes'>;
  readonly occasion: 'sweep' | 'check';
  readonly signal: AbortSignal;
}

/** Posts what `dueAlerts` decides, and remembers it. */
export class Alerter {
  readonly #parts: AlerterParts;
  readonly #once: PostOnce<PostedEpisode>;
  readonly #pressure: PressureAlerter;

  constructor(parts: AlerterParts) {
    this.#parts = parts;
    this.#once = new PostOnce(parts.tables.alertPosts, parts.clock);
    this.#pressure = new PressureAlerter(parts);
  }

  /** Good news needs a fresh look at every node, so it is posted only after a sweep. */
  async review(
    cluster: Cluster,
    roster: Roster,
    occasion: 'sweep' | 'check',
    signal: AbortSignal,
  ): Promise<void> {
    const { ALERT_CHANNEL: channel, ALERT_MIN_SEVERITY: minSeverity } = cluster.config;
    if (channel === null) return;
    const { tables, clock } = this.#parts;
    const nowMs = clock.nowMs();
    const key = episodesKey(cluster.name, channel);
    const snoozes = await readSnoozes(tables.snoozes, cluster.name, nowMs);
    const situation = { cluster: cluster.name, minSeverity, snoozes, nowMs };
    const { config } = cluster;
    const review = { config, channel, roster, situation, occasion, signal };
    if (cluster.config.WATCH.includes('kubelet')) {
      await this.#reviewLeaks({ key, watched: kubeletsOf }, review);
    }
    await this.#reviewLeaks(
      { key: otherEpisodesKey(cluster.name, channel), watched: besideKubelets },
      review,
    );
    const statuses = briefsOf(roster.values());
    await this.#pressure
      .review({ key, channel, config, cluster: cluster.name }, { ...situation, statuses }, signal)
      .catch((error: unknown) => this.#heldUp(cluster.name, error));
  }

  async #reviewLeaks({ key, watched }: Lane, review: Review): Promise<void> {
    const { roster, situation, occasion } = review;
    const { tables, nodes } = this.#parts;
    const { cluster } = situation;
    const episodes = (await tables.episodes.get(key)) ?? [];
    const dueFor = (known: Roster): AlertStep[] =>
      dueAlerts({ ...situation, nodes: watched([...known.values()]) }, episodes).filter(
        ({ alert }) => occasion === 'sweep' || 'group' in alert,
      );
    let due = dueFor(roster);
    // A check may have raised an alert since the roster was read. That leak must not seem gone.
    if (due.some(({ alert }) => !('group' in alert))) {
      due = dueFor(await nodes.roster(cluster));
    }

    for (const step of due.slice(0, MAX_ALERTS_PER_SWEEP)) {
      const before = episodes.find(({ cause }) => cause === step.episode.cause);
      const thread = step.alert.kind === 'raised' ? null : (before?.thread ?? null);
      await this.#post(step, { key, thread }, review).catch((error: unknown) =>
        this.#heldUp(cluster, error),
      );
    }
  }

  #heldUp(cluster: string, error: unknown): void {
    this.#parts.log.error({ ...problemOf(error), cluster }, 'An alert is held up');
  }

  async #post(
    { alert, episode }: AlertStep,
    { key, thread }: { key: string; thread: string | null },
    { config, channel, signal }: Review,
  ): Promise<void> {
    const { tables, offers, publisher } = this.#parts;
    const said = await this.#once.run(
      `${key}/${episode.cause}/${episode.serial}`,
      async (mayRepeat) => {
        const offer = 'group' in alert ? await offers.forCause(alert.group) : null;
        const to = {
          channel,
          thread,
          mayRepeat,
          notify: whomToNotify({ ...alert, offer }, config),
        };
        return async () => ({ ...episode, thread: await publisher.postAlert(alert, offer, to) });
      },
      signal,
    );
    if (said === null) return;
    await this.#parts.timeline.note(alert.cluster, entryOf(alert, said));
    await tables.episodes.update(key, (current) => {
      const known = current?.find(({ cause }) => cause === said.cause);
      if (known && known.serial >= said.serial) return { value: current, result: undefined };
      const others = (current ?? []).filter((other) => other !== known);
      return { value: [...others, said], result: undefined };
    });
  }
}

function entryOf({ kind, leak }: Alert, { saidAtMs, severity, nodes }: Episode): ClusterEntry {
  const name = snoozeNameOf(leak);
  const extent = `severity ${severity}, on ${plural(nodes, 'node')}`;
  const text = {
    raised: `An alert of \`${name}\`: ${extent}.`,
    worse: `\`${name}\` is worse: ${extent}.`,
    returned: `\`${name}\` is back: ${extent}.`,
    mitigated: `\`${name}\` is mitigated, and not shown to be fixed.`,
    cleared: `All clear for \`${name}\`.`,
  }[kind];
  return { atMs: saidAtMs, event: 'alerted', by: null, text, about: { kind: 'cause', name } };
}
