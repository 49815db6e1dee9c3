import type { NodeInfo } from '../../../core/node/node.ts';

type Index = ReadonlyMap<string, readonly NodeInfo[]>;

/** A storm of alerts looks up a thousand names in one list of nodes, so each list is indexed once. */
const INDEXES = new WeakMap<readonly NodeInfo[], Index>();

/** The nodes that go by this name: their own, an address, a cloud's id, or a host's short name. */
export function nodesCalled(nodes: readonly NodeInfo[], name: string): readonly NodeInfo[] {
  const index = INDEXES.get(nodes) ?? indexOf(nodes);
  INDEXES.set(nodes, index);
  const called = index.get(name) ?? [];
  const named = called.filter((node) => node.name === name);
  return named.length > 0 ? named : called;
}

function indexOf(nodes: readonly NodeInfo[]): Index {
  const index = new Map<string, NodeInfo[]>();
  for (const node of nodes) {
    for (const name of namesOf(node)) {
      const sharing = index.get(name) ?? [];
      sharing.push(node);
      index.set(name, sharing);
    }
  }
  return index;
}

export function namesOf({ name, addresses, instanceIds, labels }: NodeInfo): Set<string> {
  // The first part of a name such as 10.0.3.7 is no host's name.
  const short = /^([a-z][^.]*)\./.exec(name)?.[1];
  const names = [name, short, labels['kubernetes.io/hostname'], ...addresses, ...instanceIds];
  return new Set(names.flatMap((each) => (each ? each.toLowerCase() : [])));
}
