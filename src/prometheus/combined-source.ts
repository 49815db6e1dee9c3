import type { KubeletSource } from '../cluster/cluster.ts';
import type { NodeInfo } from '../cluster/node.ts';
import type { Reading } from '../cluster/reading.ts';

/**
 * The proxy for the present and Prometheus for the past. When Prometheus is down only `history`
 * fails, which a check reports as a gap.
 */
export function combinedSource(proxy: KubeletSource, prometheus: KubeletSource): KubeletSource {
  async function history(node: NodeInfo): Promise<Reading[]> {
    const past = await prometheus.history(node);
    if (past.at(-1)?.processStartMs !== null) return past;
    // Where Prometheus drops the start time, the kubelet can still say which readings are its own.
    const processStartMs = (await proxy.reading(node).catch(() => null))?.processStartMs ?? null;
    if (processStartMs === null) return past;
    return past.map((reading) =>
      reading.atMs > processStartMs ? { ...reading, processStartMs } : reading,
    );
  }
  return { ...proxy, history };
}
