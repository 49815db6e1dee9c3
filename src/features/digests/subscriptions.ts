import { createHash, randomUUID } from 'node:crypto';
import { badSetting, problemOf } from '../../core/node/problem.ts';
import { DAY_MS } from '../../core/node/units.ts';
import { canonicalZone } from '../../core/time/calendar.ts';
import { isFromTheFuture, MAX_SKEW_MS } from '../../core/time/clock-jump.ts';
import type { Access } from '../../platform/access/access.ts';
import type { Config, DigestConfig } from '../../platform/config/types.ts';
import type { Cluster } from '../../platform/kube/cluster.ts';
import type { Table } from '../../platform/store/table.ts';
import type { Scheduled } from './records/tables.ts';
import { nextRunMs, parseSchedule, type Schedule } from './rules/schedule.ts';
import type { Subscription } from './rules/subscription.ts';

/** A digest from the settings that is this overdue is one that no replica has in its settings. */
const ABANDONED_MS = DAY_MS;

type Settings = Pick<Config, 'digests' | 'DIGEST_CHANNEL' | 'DIGEST_SCHEDULE'>;

/** The digests from the settings, and one more for each channel that asked by command. */
export class Subscriptions {
  readonly #records: Table<readonly Scheduled[]>;
  readonly #config: Settings;
  readonly #access: Access;
  readonly #configured: readonly Subscription[];

  /** Throws if the settings ask for a digest that could never be sent. */
  constructor(records: Table<readonly Scheduled[]>, config: Settings, access: Access) {
    this.#records = records;
    this.#config = config;
    this.#access = access;
    const configured = config.digests.map((digest) => this.#validate(digest));
    this.#configured = [...new Map(configured.map((each) => [each.id, each])).values()];
  }

  /** Judged at each run, so that unbinding a channel also ends what it asked for earlier. */
  clustersOf({ channel, cluster }: Pick<Subscription, 'channel' | 'cluster'>): Cluster[] {
    return this.#access
      .visibleTo({ kind: 'timer', channelId: channel })
      .filter(({ name }) => cluster === null || name === cluster);
  }

  /** Starts the clock of any digest that is new in the settings, and corrects any that is ahead. */
  list(nowMs: number): Promise<Scheduled[]> {
    const isWanted = ({ id, source }: Subscription): boolean =>
      source === 'command' || this.#configured.some((wanted) => wanted.id === id);
    return this.#records.update('all', (current) => {
      const added = this.#configured
        .filter(({ id }) => !current?.some((known) => known.id === id))
        .map((digest) => ({ ...digest, dueAtMs: nextRunMs(digest.schedule, nowMs) }));
      // In a rolling update another replica may have other settings: drop only what nobody sends.
      const kept = (current ?? []).filter(
        (digest) => isWanted(digest) || nowMs < digest.dueAtMs + ABANDONED_MS,
      );
      const value = [...kept.map((digest) => withClockCorrected(digest, nowMs)), ...added];
      return { value, result: value.filter(isWanted) };
    });
  }

  /** Replaces the digest that the channel asked for before. */
  async subscribe(
    order: Omit<Scheduled, 'id' | 'source' | 'dueAtMs'>,
    nowMs: number,
  ): Promise<Scheduled> {
    const dueAtMs = nextRunMs(order.schedule, nowMs);
    const digest = { ...order, id: randomUUID(), source: 'command', dueAtMs } as const;
    await this.#change((all) => [...withoutOrderOf(order.channel, all), digest]);
    return digest;
  }

  unsubscribe(channel: string): Promise<void> {
    return this.#change((all) => withoutOrderOf(channel, all));
  }

  /** Moves on to the next run after `nowMs`, however many were missed before it. */
  advance(
    order: Scheduled,
    nowMs: number,
    { failure, sinceMs }: Pick<Scheduled, 'failure' | 'sinceMs'> = {},
  ): Promise<void> {
    const dueAtMs = nextRunMs(order.schedule, Math.max(nowMs, order.dueAtMs));
    return this.amend(order, { dueAtMs, failure, sinceMs });
  }

  /** Does nothing if another replica has moved on from that run. */
  amend({ id, dueAtMs }: Scheduled, change: Partial<Scheduled>): Promise<void> {
    const isRun = (each: Scheduled): boolean => each.id === id && each.dueAtMs === dueAtMs;
    return this.#change((all) => all.map((each) => (isRun(each) ? { ...each, ...change } : each)));
  }

  #change(change: (all: readonly Scheduled[]) => Scheduled[]): Promise<void> {
    return this.#records.update('all', (all) => ({ value: change(all ?? []), result: undefined }));
  }

  #validate(digest: DigestConfig): Subscription {
    const { channel, cluster = null, selector = null, changesOnly } = digest;
    const { DIGEST_CHANNEL, DIGEST_SCHEDULE } = this.#config;
    const fromVariables = channel === DIGEST_CHANNEL && digest.schedule === DIGEST_SCHEDULE;
    const inFile = `The digest for ${channel} in CONFIG_FILE`;
    let schedule: Schedule;
    try {
      schedule = parseSchedule(digest.schedule, digest.timezone);
    } catch (error) {
      const { cause, next } = problemOf(error);
      throw badSetting(`${fromVariables ? 'DIGEST_SCHEDULE' : inFile}: ${cause}`, next);
    }
    if (this.clustersOf({ channel, cluster }).length === 0) {
      const names = this.#access.clusterNames.join(', ');
      throw badSetting(
        `${fromVariables ? 'DIGEST_CHANNEL' : inFile}: the channel may see no cluster${cluster === null ? '' : ` named ${cluster}`}.`,
        `The clusters are ${names}. Once CONFIG_FILE binds any channel, it must bind this one too.`,
      );
    }
    const order = { channel, schedule, cluster, selector, changesOnly };
    // Another spelling of its zone makes it no other digest.
    const timezone = canonicalZone(schedule.timezone);
    const same = { ...order, schedule: { ...schedule, timezone } };
    const id = createHash('sha256').update(JSON.stringify(same)).digest('hex').slice(0, 16);
    return { ...order, id, source: 'settings' };
  }
}

/** Only a clock that was ahead can have set a due time beyond the schedule's next run. */
function withClockCorrected(digest: Scheduled, nowMs: number): Scheduled {
  const { schedule, dueAtMs, resetAtMs = -Infinity } = digest;
  if (!isFromTheFuture(dueAtMs, nowMs)) return digest;
  if (dueAtMs <= nextRunMs(schedule, nowMs + MAX_SKEW_MS)) return digest;
  // A new `resetAtMs` lets a run be posted again. While one replica's clock stays ahead, the others
  // correct it at every tick, and must not have it post each time.
  const isRecent = Math.abs(nowMs - resetAtMs) < DAY_MS;
  return {
    ...digest,
    dueAtMs: nextRunMs(schedule, nowMs),
    resetAtMs: isRecent ? resetAtMs : nowMs,
  };
}

function withoutOrderOf(channel: string, digests: readonly Scheduled[]): Scheduled[] {
  return digests.filter((each) => each.source !== 'command' || each.channel !== channel);
}
