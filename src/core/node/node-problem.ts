import * as z from 'zod';

/** When evictions begin, counted from the report's time. */
const NodeForecastSchema = z.object({ earliestSeconds: z.number(), latestSeconds: z.number() });
export type NodeForecast = Readonly<z.infer<typeof NodeForecastSchema>>;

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
  Rated.extend({ code: z.enum(['memory-pressure', 'disk-pressure', 'pid-pressure']) }),
  Rated.extend({
    /** A node that is `filling` is on its way to evictions. */
    code: z.enum(['filling', 'nearly-full']),
    usedShare: z.number(),
    /** Set where it is the limit of all pods together that is near, and not the node's size. */
    podsLimitBytes: z.number().optional(),
    growth: NodeForecastSchema.extend({ bytesPerMinute: z.number() }).optional(),
  }),
  Rated.extend({ code: z.literal('memory-stalls'), stalledShare: z.number() }),
  /** From files that show who holds a machine's memory, and not whether it is short. */
  Rated.extend({ code: z.literal('large-holder') }),
  Rated.extend({
    code: z.literal('pods-evicted'),
    count: z.number(),
    /** The first few, where their names are known. */
    pods: z.array(z.string()).readonly(),
    /** The count is of the kubelet's whole life, since no earlier reading dates it. */
    isUndated: z.boolean().optional(),
    isNotForMemory: z.boolean().optional(),
    /** Since the latest, or else since it was first seen. */
    agoMs: z.number().optional(),
  }),
  Rated.extend({
    code: z.literal('oom-killed'),
    /** `unclear` is a pod with a limit on a node that is short of memory too. */
    cause: z.enum(['own-limit', 'node', 'unclear']),
    /** The latest to be killed, of `count` pods. */
    pod: z.string(),
    count: z.number(),
    limitBytes: z.number().nullable(),
    /** Set for a kill from files, where a null limit is one that is not known. Zero if its size is not. */
    usedBytes: z.number().optional(),
    restarts: z.number(),
  }),
]);
export type NodeProblem = Readonly<z.infer<typeof NodeProblemSchema>>;
export type NodeProblemCode = NodeProblem['code'];

export function hasProblem(problems: readonly NodeProblem[], code: NodeProblemCode): boolean {
  return problems.some((problem) => problem.code === code);
}

export type ProblemOf<Code extends NodeProblemCode> = NodeProblem & { readonly code: Code };

export function findProblem<Code extends NodeProblemCode>(
  problems: readonly NodeProblem[],
  code: Code,
): ProblemOf<Code> | undefined {
  return problems.find((problem): problem is ProblemOf<Code> => problem.code === code);
}

/** The most telling first. A node under pressure is not said to be filling as well. */
const SHORTAGES = [
  'filling',
  'pods-evicted',
  'oom-killed',
  'memory-pressure',
  'nearly-full',
  'large-holder',
] as const;

/** The problem that a node's cause explains. There is none unless the node is or was short of memory. */
export function shortageAmong(problems: readonly NodeProblem[]): NodeProblem | undefined {
  const ofMemory = problems.filter((each) =>
    each.code === 'oom-killed'
      ? each.cause === 'node'
      : !('isNotForMemory' in each && each.isNotForMemory),
  );
  return SHORTAGES.flatMap((code) => findProblem(ofMemory, code) ?? [])[0];
}
