import type { Account } from '../../node/account.ts';
import type { Peers } from '../peers.ts';
import { familyOf } from '../../node/system-pods.ts';

/** For each DaemonSet of a cluster, a sample of its pods. Plain JSON. */
export type Siblings = Readonly<Record<string, Peers>>;

const SAMPLE_SIZE = 24;
const MAX_FAMILIES = 40;

/**
 * A sweep surveys only some of the nodes, so the sample is renewed bit by bit: the agents of
 * `surveyed` push out the oldest entries.
 */
export function withSiblings(before: Siblings, surveyed: ReadonlyMap<string, Account>): Siblings {
  const fresh = new Map<string, Peers['sample'][number][]>();
  for (const [name, { agents, pods }] of surveyed) {
    for (const agent of agents) {
      const family = familyOf(agent.name, name) ?? agent.name;
      const sample = fresh.get(family) ?? [];
      if (sample.length < SAMPLE_SIZE)
        sample.push({ name, load: pods, values: { rss: agent.bytes } });
      fresh.set(family, sample);
    }
  }
  const families = [...new Set([...fresh.keys(), ...Object.keys(before)])].slice(0, MAX_FAMILIES);
  return Object.fromEntries(
    families.flatMap((family) => {
      const kept = (before[family]?.sample ?? []).filter(({ name }) => !surveyed.has(name));
      const sample = [...(fresh.get(family) ?? []), ...kept].slice(0, SAMPLE_SIZE);
      return sample.length > 0 ? [[family, { sample }]] : [];
    }),
  );
}
