import * as z from 'zod';
import { createHash } from 'node:crypto';

/**
 * What can be judged on a node: its kubelet, its container runtime, a system pod, and the memory
 * that belongs to none of those. Each has a spec in `diagnosis/components/`.
 */
export const COMPONENT_IDS = ['kubelet', 'runtime', 'pod', 'unaccounted'] as const;
export type ComponentId = (typeof COMPONENT_IDS)[number];

export const ComponentSchema = z.object({
  id: z.enum(COMPONENT_IDS),
  /** For sentences, after "the" or "a" and before a plural "s": "kubelet". */
  noun: z.string(),
  /** Which one it is, where that is known: "containerd", or a pod's `namespace/name`. */
  name: z.string().optional(),
  /** What it has in common with its siblings on other nodes: a DaemonSet's `namespace/name`. */
  family: z.string().optional(),
});
export type Component = Readonly<z.infer<typeof ComponentSchema>>;

/** One node of one cluster. */
export interface Target {
  readonly cluster: string;
  readonly node: string;
}

/** A short opaque id for a node or a cause in a cluster. Their names are too long for a button. */
export function keyOf(cluster: string, name: string): string {
  return createHash('sha256').update(`${cluster}/${name}`).digest('hex').slice(0, 24);
}

/** What a component has in common with its like on other nodes. */
export function componentKey({ id, family }: Component): string {
  return family === undefined ? id : `${id}:${family}`;
}
