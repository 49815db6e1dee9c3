import pTimeout from 'p-timeout';
import type { NodeAddress, NodeInfo } from '../../core/node/node.ts';
import type { Attempt, Problem } from '../../core/node/problem.ts';
import type { Reading } from '../../core/node/reading.ts';
import type { Cluster } from '../../platform/kube/cluster.ts';
import { SYSTEM_CLOCK } from '../../platform/system/clock.ts';
import type { Roster } from '../nodes/index.ts';

export const NOT_REACHED: Attempt<Reading> = {
  ok: false,
  problem: {
    code: 'not-reached',
    cause: 'The node is not Ready or was silent before, and too many like it were waiting.',
    next: 'Check it by name to try it alone.',
  },
};

interface ReadOptions {
  readonly roster: Roster;
  readonly signal?: AbortSignal;
  readonly onRead: () => void;
}

/**
 * Reads every node's metrics. A dead node holds its slot until the timeout, so nodes that are not
 * Ready or were silent last time are read beside the others, longest untried first. No more of them
 * are started once the others are done and one timeout has passed: those left over have no entry.
 */
export async function readNodes(
  { source, config }: Cluster,
  nodes: readonly NodeInfo[],
  { roster, signal, onRead }: ReadOptions,
): Promise<Map<string, Attempt<Reading>>> {
  const readingsByNode = new Map<string, Attempt<Reading>>();
  const keep = (node: NodeAddress, reading: Attempt<Reading>): void => {
    readingsByNode.set(node.name, reading);
    onRead();
  };
  const isDoubtful = ({ name, ready }: NodeInfo): boolean =>
    !ready || roster.get(name)?.contact === 'silent';
  const triedAtMs = ({ name }: NodeInfo): number => roster.get(name)?.triedAtMs ?? 0;
  const doubtful = nodes.filter(isDoubtful).sort((a, b) => triedAtMs(a) - triedAtMs(b));
  const sound = nodes.filter((node) => !isDoubtful(node));

  const enough = new AbortController();
  const close = (): void => enough.abort();
  const readingSound = source.readings(sound, keep, signal);
  const timeout = SYSTEM_CLOCK.sleep(config.KUBELET_TIMEOUT, enough.signal);
  void Promise.all([readingSound, timeout]).then(close, close);
  const reading = Promise.all([readingSound, source.readings(doubtful, keep, enough.signal)]);
  // A bot that is stopping does not wait for a frozen kubelet.
  await pTimeout(reading, { milliseconds: Infinity, signal }).finally(close);
  return readingsByNode;
}

/** A failure that may be this replica's own: of its credentials, or of its route to every kubelet. */
export function ownFaultIn(
  readsByNode: ReadonlyMap<string, Attempt<Reading>>,
): Problem | undefined {
  const problems = [...readsByNode.values()].flatMap((read) => (read.ok ? [] : read.problem));
  if (problems.length === readsByNode.size) return problems[0];
  return problems.find(({ code }) => code === 'login-failed');
}
