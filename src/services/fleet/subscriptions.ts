import { createHash, randomUUID } from 'node:crypto';
import { type Schedule, nextRunMs, parseSchedule } from '../../fleet/schedule.ts';
import type { Scheduled, Subscription } from '../../fleet/subscription.ts';
import { badSetting, problemOf } from '../../model/problem.ts';
import type { Config, DigestConfig } from '../../model/settings.ts';
import { DAY_MS } from '../../model/units.ts';
import type { Access } from '../access/access.ts';
import type { Cluster } from '../ports/cluster.ts';
import type { Table } from '../ports/tables.ts';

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

  /** Starts the clock of any digest that is new in the settings. */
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
      const value = [...kept, ...added];
      return { value, result: value.filter(isWanted) };
    });
  }

  /** Replaces the digest that the channel asked for before. */
  async subscribe(order: Omit<Subscription, 'id' | 'source'>, nowMs: number): Promise<Scheduled> {
    const dueAtMs = nextRunMs(order.schedule, nowMs);
    const digest = { ...order, id: randomUUID(), source: 'command', dueAtMs } as const;
    return this.#records.update('all', (current) => ({
      value: [...withoutOrderOf(order.channel, current), digest],
      result: digest,
    }));
  }

  /** Says whether the channel had asked for one. */
  unsubscribe(channel: string): Promise<boolean> {
    return this.#records.update('all', (current) => {
      const value = withoutOrderOf(channel, current);
      return { value, result: value.length < (current?.length ?? 0) };
    });
  }

  /** Moves on to the next run after `sentAtMs`, however many were missed before it. */
  advance({ id, dueAtMs, schedule }: Scheduled, sentAtMs: number): Promise<void> {
    const nextMs = nextRunMs(schedule, Math.max(sentAtMs, dueAtMs));
    return this.#records.update('all', (current) => ({
      value: (current ?? []).map((digest) =>
        digest.id === id && digest.dueAtMs === dueAtMs ? { ...digest, dueAtMs: nextMs } : digest,
      ),
      result: undefined,
    }));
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
    const id = createHash('sha256').update(JSON.stringify(order)).digest('hex').slice(0, 16);
    return { ...order, id, source: 'settings' };
  }
}

function withoutOrderOf(channel: string, digests: readonly Scheduled[] | null): Scheduled[] {
  return (digests ?? []).filter((each) => each.source !== 'command' || each.channel !== channel);
}
