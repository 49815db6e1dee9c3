import { z } from 'zod';
import { SHORTFALLS } from '../../../core/node/outlook.ts';
import { NumberOrNull, StoredProblem, TextOrNull } from '../../../platform/store/common-schemas.ts';
import { StoredApprovable } from './request.ts';

const Numbered = z.object({ id: z.number() });

export const StoredGrant = StoredApprovable.extend({
  cause: z.string(),
  title: z.string(),
  component: z.enum(['kubelet', 'runtime']),
  selector: TextOrNull,
  untilMs: z.number(),
  nodes: z.number(),
  unforeseen: z.number(),
  plan: z.object({
    nodes: z.number(),
    restarts: z.number(),
    firstDueAtMs: NumberOrNull,
    shortfalls: z.array(z.object({ kind: z.enum(SHORTFALLS), nodes: z.number() })),
  }),
  requestedBy: z.string(),
  state: z.discriminatedUnion('kind', [
    z.object({ kind: z.enum(['pending', 'active']) }),
    z.object({ kind: z.literal('suspended'), reason: z.string() }),
    z.object({ kind: z.literal('done'), reason: z.string(), by: TextOrNull, atMs: z.number() }),
  ]),
  restarts: z.number(),
  freedBytes: z.number(),
  latest: z.array(z.object({ node: z.string(), atMs: z.number(), figures: z.string() })),
  notices: z.array(
    z.discriminatedUnion('kind', [
      Numbered.extend({ kind: z.literal('expiring') }),
      Numbered.extend({ kind: z.literal('stopped'), reason: z.string() }),
      Numbered.extend({
        kind: z.literal('stuck'),
        nodes: z.array(z.object({ node: z.string(), problem: StoredProblem })),
        count: z.number(),
      }),
    ]),
  ),
  isExpiryTold: z.boolean(),
  outOfTermSinceMs: z.number().optional(),
  asked: z
    .object({ atMs: z.number(), nodes: z.array(z.string()), urgent: z.array(z.string()) })
    .nullable(),
  shownAtMs: z.number().optional(),
});
