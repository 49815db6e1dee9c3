import type { Cluster } from '../cluster/cluster.ts';
import type { NodeInfo } from '../cluster/node.ts';
import type { Reading } from '../cluster/reading.ts';
import type { Attempt, Problem } from '../problem.ts';
import { MINUTE_MS } from '../units.ts';
import type { Roster } from './tracked.ts';

export const NOT_REACHED: Problem = {
  code: 'not-reached',
  cause: 'The node is not Ready or was silent before, and too many like it were waiting.',
  next: 'Check it by name to try it alone.',
};

export interface ReadOptions {
  readonly roster?: Roster;
  readonly signal?: AbortSignal;
  readonly onRead?: () => void;
}

/**
 * Reads every kubelet's metrics. A dead node holds its slot until the timeout, so the doubtful ones
 * go in a lane of their own, longest untried first, which closes once the others are done and one
 * timeout has passed. Those that it did not reach have no entry.
 */
export async function readNodes(
  { kubelets, config }: Cluster,
  nodes: readonly NodeInfo[],
  { roster, signal, onRead }: ReadOptions = {},
): Promise<Map<string, Attempt<Reading>>> {
  const readingsByNode = new Map<string, Attempt<Reading>>();
  const keep = (node: NodeInfo, reading: Attempt<Reading>): void => {
    readingsByNode.set(node.name, reading);
    onRead?.();
  };
  const isDoubtful = ({ name, ready }: NodeInfo): boolean =>
    !ready || roster?.get(name)?.contact === 'silent';
  const triedAtMs = ({ name }: NodeInfo): number => roster?.get(name)?.triedAtMs ?? 0;
  const doubtful = nodes.filter(isDoubtful).sort((a, b) => triedAtMs(a) - triedAtMs(b));
  const sound = nodes.filter((node) => !isDoubtful(node));

  const lane = new AbortController();
  const close = (): void => lane.abort();
  // A bot that is stopping does not wait for a frozen kubelet.
  let onAbort = close;
  const aborted = new Promise<void>((resolve) => (onAbort = resolve));
  signal?.addEventListener('abort', onAbort);
  void aborted.then(close);
  let timer: NodeJS.Timeout | undefined;
  const timeout = new Promise((resolve) => (timer = setTimeout(resolve, config.KUBELET_TIMEOUT)));
  const readingSound = kubelets.readings(sound, keep, signal);
  void Promise.all([readingSound, timeout]).then(close, close);
  try {
    const readingDoubtful = doubtful.length > 0 && kubelets.readings(doubtful, keep, lane.signal);
    await Promise.race([Promise.all([readingSound, readingDoubtful]), aborted]);
    return readingsByNode;
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', onAbort);
  }
}

/** Whether a silent node has an excuse. One that has answered before is no longer joining. */
export function isInTransit(node: NodeInfo, hasAnswered: boolean, nowMs: number): boolean {
  if (node.leaving) return true;
  if (hasAnswered || node.createdAtMs === null) return false;
  // Ready comes a little before the serving certificate does.
  return nowMs - node.createdAtMs < (node.ready ? 2 : 10) * MINUTE_MS;
}
