import * as z from 'zod';
import { DiagnosisSchema, LeakSchema, SEVERITIES } from './diagnosis.ts';
import { SymptomSchema } from './symptom.ts';
import { type Component, componentKey, ComponentSchema } from './target.ts';

/** The leaking process at its last verdict, from which the next process's course is foreseen. */
const LastSeenSchema = z.object({
  leak: LeakSchema,
  version: z.string().nullable(),
  rssBytes: z.number(),
  goroutines: z.number().nullable(),
  uptimeMs: z.number().nullable(),
  bytesPerDay: z.number().nullable(),
  /** The RSS at which the node would evict pods, where its room is known. */
  evictionRssBytes: z.number().nullable(),
});
export type LastSeen = Readonly<z.infer<typeof LastSeenSchema>>;

/** One component's latest leak on one node. It outlives the process, to tell a restart from a fix. */
export const CaseSchema = z.object({
  component: ComponentSchema,
  /**
   * `leaking` lasts as long as the process that leaked, even if the leak ceases to show. `freed` is
   * after that process has gone, by a restart or with its machine.
   */
  state: z.enum(['suspected', 'leaking', 'freed', 'fixed']),
  /** Whether the last verdict that could tell showed the leak. */
  isShowing: z.boolean(),
  /** The present one last. There are several if evidence named the leak more closely. */
  causes: z.array(z.string()).readonly(),
  peak: z.enum(SEVERITIES),
  suspectedAtMs: z.number().nullable(),
  /** When a restart of the leaking process was last seen. A replaced machine is no restart. */
  restartedAtMs: z.number().nullable(),
  /** The leak has been back within minutes of a restart. */
  restartFails: z.boolean(),
  /** How long the component must stay healthy, where no profile can prove a fix. */
  patienceMs: z.number(),
  healthySinceMs: z.number().nullable(),
  fixedBy: z.enum(['proof', 'time']).nullable(),
  /** Null until a verdict has said `leak`. */
  last: LastSeenSchema.nullable(),
});
export type Case = Readonly<z.infer<typeof CaseSchema>>;

/** `ended` is a leak that ceased to show without a restart. */
export const CASE_EVENTS = [
  'suspected',
  'likely',
  'proven',
  'worsened',
  'ended',
  'freed',
  'fixed',
] as const;

/** A step in a case. A node's timeline is made of these. */
export const TransitionSchema = DiagnosisSchema.pick({
  component: true,
  severity: true,
  version: true,
}).extend({
  atMs: z.number(),
  event: z.enum(CASE_EVENTS),
  /** The names by which alerts and snoozes know the leak. */
  causes: z.array(z.string()).readonly(),
  /** Null for good news, unless that is quoted from a record that kept only its sentence. */
  symptom: SymptomSchema.nullable(),
  fixedBy: CaseSchema.shape.fixedBy,
});
export type Transition = Readonly<z.infer<typeof TransitionSchema>>;

/** Whether it has leaked, and nothing has shown that to be fixed. */
export function isOpen({ state }: Case): boolean {
  return state === 'leaking' || state === 'freed';
}

export function caseOf(cases: readonly Case[], component: Component): Case | null {
  return cases.find((each) => componentKey(each.component) === componentKey(component)) ?? null;
}
