import { hasProblem } from '../../core/node/node-problem.ts';
import { onNodes } from '../../core/node/timeline.ts';
import { HOUR_MS } from '../../core/node/units.ts';
import type { ClusterConfig } from '../../platform/config/types.ts';
import { PostOnce } from '../../platform/slack/post-once.ts';
import type { Clock } from '../../platform/system/clock-port.ts';
import { type NodeRepository, Timeline } from '../nodes/index.ts';
import type { Publisher } from './publisher.ts';
import type { IncidentTables } from './records/tables.ts';
import {
  openThread,
  type PressureLog,
  type PressureSituation,
  refreshed,
  untold,
} from './rules/pressure-rules.ts';
import { whomToNotify } from './rules/whom-to-notify.ts';

const CURRENT_MS = HOUR_MS;

export interface PressureAlerterParts {
  readonly tables: Pick<IncidentTables, 'pressureLogs' | 'pressurePosts'>;
  readonly nodes: NodeRepository;
  readonly publisher: Publisher;
  readonly timeline: Pick<Timeline, 'note'>;
  readonly clock: Clock;
}

interface Where {
  readonly key: string;
  readonly cluster: string;
  readonly channel: string;
  readonly config: ClusterConfig;
}

/** Tells a channel, once, of each node that comes under memory pressure. */
export class PressureAlerter {
  readonly #parts: PressureAlerterParts;
  readonly #once: PostOnce<PressureLog>;

  constructor(parts: PressureAlerterParts) {
    this.#parts = parts;
    this.#once = new PostOnce(parts.tables.pressurePosts, parts.clock);
  }

  async review(
    { key, cluster, channel, config }: Where,
    situation: PressureSituation,
    signal: AbortSignal,
  ): Promise<void> {
    const { tables, nodes, publisher } = this.#parts;
    const { nowMs } = situation;
    const log = await tables.pressureLogs.update(key, (stored) => {
      const value = stored?.nodes.length ? refreshed(stored, situation) : stored;
      return { value, result: value };
    });
    const [first, ...more] = untold(log, situation);
    if (!first) return;

    const serial = (log?.serial ?? 0) + 1;
    const told = [first, ...more].map(({ node }) => ({ node, seenAtMs: nowMs }));
    const said = await this.#once.run(
      `${key}/${serial}`,
      async (mayRepeat) => {
        const target = { cluster, node: first.node };
        const last = more.length === 0 ? (await nodes.history(target))?.last : null;
        // A node that thrashes may not answer, and its last report is then from before the pressure.
        const isCurrent =
          last &&
          hasProblem(last.report.problems, 'memory-pressure') &&
          nowMs - last.atMs < CURRENT_MS;
        const alert = {
          cluster,
          nodes: [first, ...more],
          report: isCurrent ? last.report : null,
        } as const;
        const notify = whomToNotify({ kind: 'nodes', nodes: alert.nodes }, config);
        const to = { channel, thread: openThread(log, nowMs), mayRepeat, notify };
        return async () => ({
          serial,
          saidAtMs: nowMs,
          nodes: told,
          thread: await publisher.postPressure(alert, to),
        });
      },
      signal,
    );
    if (said === null) return;
    const names = said.nodes.map(({ node }) => node);
    const entry = { atMs: said.saidAtMs, event: 'alerted' as const, text: 'Memory pressure' };
    await this.#parts.timeline.note(cluster, onNodes(entry, cluster, names));
    await tables.pressureLogs.update(key, (current) => {
      if (current && current.serial >= said.serial) return { value: current, result: undefined };
      return {
        value: { ...said, nodes: [...(current?.nodes ?? []), ...said.nodes] },
        result: undefined,
      };
    });
  }
}
