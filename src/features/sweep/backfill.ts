import type { NodeInfo } from '../../core/node/node.ts';
import { MINUTE_MS } from '../../core/node/units.ts';
import type { Past, Source } from '../../platform/kube/cluster.ts';
import type { Roster } from '../nodes/index.ts';

const ASK_FOR_MS = MINUTE_MS;

/**
 * One sweep's questions about the past of nodes, which are asked once for each. Alerts wait for them,
 * so they end after a minute or at the first sign of an outage. A later sweep asks the rest.
 */
export class Backfill implements Pick<Source, 'history'> {
  readonly #source: Pick<Source, 'history'>;
  readonly #roster: Roster;
  #untilMs = performance.now() + ASK_FOR_MS;

  constructor(source: Pick<Source, 'history'>, roster: Roster) {
    this.#source = source;
    this.#roster = roster;
  }

  async history(node: NodeInfo): Promise<Past> {
    if (this.#roster.get(node.name)?.backfilled) return { readings: [] };
    if (performance.now() > this.#untilMs) return { readings: [], isOutage: true };
    const past = await this.#source.history(node);
    if (past.isOutage) this.#untilMs = 0;
    return past;
  }
}
