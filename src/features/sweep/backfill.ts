import type { NodeInfo } from '../../core/node/node.ts';
import { MINUTE_MS } from '../../core/node/units.ts';
import type { Past, Source } from '../../platform/kube/cluster.ts';

const ASK_FOR_MS = MINUTE_MS;

/**
 * One sweep's questions about the past of nodes. Alerts wait for them, so they end after a minute or
 * at the first sign of an outage. A later sweep asks the rest.
 */
export class Backfill implements Pick<Source, 'history'> {
  readonly #source: Pick<Source, 'history'>;
  #untilMs = performance.now() + ASK_FOR_MS;

  constructor(source: Pick<Source, 'history'>) {
    this.#source = source;
  }

  async history(node: NodeInfo): Promise<Past> {
    if (performance.now() > this.#untilMs) return { readings: [], isOutage: true };
    const past = await this.#source.history(node);
    if (past.isOutage) this.#untilMs = 0;
    return past;
  }
}
