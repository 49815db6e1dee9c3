import { createHash } from 'node:crypto';

/** The programs on a node that can be judged. Each has a spec in `diagnosis/components/`. */
export type ComponentId = 'kubelet';

export interface Component {
  readonly id: ComponentId;
  /** For sentences, after "the" or "a" and before a plural "s": "kubelet". */
  readonly noun: string;
}

/** One component on every node of a cluster. */
export interface Scope {
  readonly cluster: string;
  readonly component: ComponentId;
}

/** What a verdict is about: one component on one node. */
export interface Target extends Scope {
  readonly node: string;
}

/** A short opaque id for a node or a cause in a cluster. Their names are too long for a button. */
export function keyOf(cluster: string, name: string): string {
  return createHash('sha256').update(`${cluster}/${name}`).digest('hex').slice(0, 24);
}
