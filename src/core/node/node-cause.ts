import * as z from 'zod';
import { PodFactsSchema } from './pod-facts.ts';
import type { Component, ComponentId } from './target.ts';

/** They are public. `workloads` are many pods together, and `host` is a process outside all pods. */
export const CAUSE_KINDS = [
  'kubelet',
  'runtime',
  'pod',
  'workloads',
  'host',
  'tmpfs',
  'kernel',
  'cache',
  'reservation',
  'unaccounted',
] as const;
export type CauseKind = (typeof CAUSE_KINDS)[number];

/** Something that holds a part of a node's memory. */
export const HolderSchema = z.object({
  kind: z.enum(CAUSE_KINDS),
  /** A pod's `namespace/name`, a unit, a program or a slab cache. */
  name: z.string().nullable(),
  bytes: z.number(),
  /** What it has gained lately. Absent where nothing was measured earlier. */
  changeBytes: z.number().optional(),
});
export type Holder = Readonly<z.infer<typeof HolderSchema>>;

/** Why a node is short of memory, or else what leaks on it. */
export const NodeCauseSchema = HolderSchema.extend({
  pod: PodFactsSchema.optional(),
  /** For a pod: it is gone since the eviction, or has started afresh. */
  isGone: z.boolean().optional(),
  /** For `reservation`: what is kept from pods. `bytes` is what the daemons use. */
  reservedBytes: z.number().optional(),
  /** For `host`: the runtime has no figure of its own, so it may be that. */
  mayBeRuntime: z.boolean().optional(),
});
export type NodeCause = Readonly<z.infer<typeof NodeCauseSchema>>;

/** The largest holders of a node that is short of memory. They do not overlap. */
export const HoldersSchema = z.object({
  /** Largest first. After an eviction, as they stood just before it. */
  rows: z.array(HolderSchema).readonly(),
  /** How far back the changes reach. */
  changeSeconds: z.number().nullable(),
});
export type Holders = Readonly<z.infer<typeof HoldersSchema>>;

/** The kind of cause that each component is when it leaks. */
export const KIND_OF_COMPONENT = {
  kubelet: 'kubelet',
  runtime: 'runtime',
  pod: 'pod',
  unaccounted: 'host',
} as const satisfies Record<ComponentId, CauseKind>;

export function isCauseOf({ kind, name }: Holder, component: Component): boolean {
  return kind === KIND_OF_COMPONENT[component.id] && (kind !== 'pod' || name === component.name);
}
