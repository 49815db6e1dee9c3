import { z } from 'zod';

/** Who has the most of a node's memory. */
const HolderSchema = z.object({
  /** `pod` is one that has most of what all pods have, and `pods` are all of them. */
  part: z.enum(['kubelet', 'runtime', 'pod', 'pods', 'rest']),
  /** The largest pod's `namespace/name`. */
  name: z.string().nullable(),
  bytes: z.number(),
});
export type Holder = Readonly<z.infer<typeof HolderSchema>>;

const Rated = z.object({ severity: z.enum(['low', 'high', 'critical']) });

/** Something that is wrong with a node, whatever the verdict on its kubelet. The codes are public. */
export const NodeProblemSchema = z.discriminatedUnion('code', [
  Rated.extend({
    code: z.literal('runtime-down'),
    runtime: z.string().nullable(),
    /** False where the Node is still Ready, and only the kubelet's stuck calls show it. */
    isReported: z.boolean(),
  }),
  Rated.extend({
    code: z.literal('not-ready'),
    reason: z.string().nullable(),
    forMs: z.number().nullable(),
  }),
  Rated.extend({ code: z.literal('memory-pressure'), holder: HolderSchema.nullable() }),
  Rated.extend({ code: z.enum(['disk-pressure', 'pid-pressure']) }),
  Rated.extend({
    code: z.literal('pods-evicted'),
    count: z.number(),
    /** The first few, where their names are known. */
    pods: z.array(z.string()).readonly(),
    /** The count is of the kubelet's whole life, since no earlier reading dates it. */
    isUndated: z.boolean().optional(),
  }),
  Rated.extend({
    code: z.literal('oom-killed'),
    /** `unclear` is a pod with a limit on a node that is short of memory too. */
    cause: z.enum(['own-limit', 'node', 'unclear']),
    /** The latest to be killed, of `count` pods. */
    pod: z.string(),
    count: z.number(),
    limitBytes: z.number().nullable(),
    restarts: z.number(),
  }),
]);
export type NodeProblem = Readonly<z.infer<typeof NodeProblemSchema>>;
export type NodeProblemCode = NodeProblem['code'];

export function hasProblem(problems: readonly NodeProblem[], code: NodeProblemCode): boolean {
  return problems.some((problem) => problem.code === code);
}
