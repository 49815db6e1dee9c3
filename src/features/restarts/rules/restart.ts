import * as z from 'zod';
import { componentOf, type NodeProcess, processOf } from '../../../core/node/node-process.ts';
import { isSameProcess } from '../../../core/node/reading.ts';
import { NumberOrNull, StoredProblem, TextOrNull } from '../../../platform/store/common-schemas.ts';
import { HazardsSchema } from './hazards.ts';

// One restart of one program on one node. An `Approval` makes it, and the reconciler drives it.

const Names = z.array(z.string()).readonly();

export const ProcessSchema = z.object({
  node: z.string(),
  component: z.enum(['kubelet', 'runtime']).optional(),
  uid: z.string(),
  processStartMs: z.number(),
});

/** One person's click on an approval. */
export const ConsentSchema = z.object({
  by: z.string(),
  name: z.string().optional(),
  atMs: z.number(),
});
export type Consent = z.infer<typeof ConsentSchema>;

/** A restart destroys the evidence, so it keeps what its approvers were told, in those words. */
export const ShownDiagnosisSchema = z.object({
  /** What a check of the node leads with, where more is wrong than the program to restart. */
  lead: Names,
  /** The size, the finding and the first advice. */
  text: z.string(),
  evidence: Names,
  /** The known bug, and its upstream report. */
  bug: z.object({ sentence: z.string(), reference: z.string(), url: TextOrNull }).nullable(),
  version: TextOrNull,
  /** Set where this version still has the bug. */
  upgradeTo: TextOrNull,
  /** `cure` is what ends the leak, where an upgrade does not. */
  leak: z.object({ title: z.string(), cure: TextOrNull, cause: TextOrNull }).nullable(),
});
export type ShownDiagnosis = z.infer<typeof ShownDiagnosisSchema>;

/** A process, and all that was shown of it. Consent covers these hazards and no others. */
export const ShownProcessSchema = ProcessSchema.extend({
  ...HazardsSchema.shape,
  diagnosis: ShownDiagnosisSchema.nullable(),
});
export type ShownProcess = z.infer<typeof ShownProcessSchema>;

export function shownProcessOf(from: ShownProcess): ShownProcess {
  const { doomed, warnings, diagnosis } = from;
  return { ...processOf(from), doomed, warnings, diagnosis };
}

export const EmergencySchema = z.object({ by: z.string(), reason: z.string() }).nullable();

export const BlockersSchema = z.union([
  z.object({ firing: Names }),
  z.object({ unasked: z.string() }),
]);

/** Why an approved restart is not running yet. */
export const WaitSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('paused'), by: z.string() }),
  z.object({ kind: z.literal('window'), opensAtMs: z.number() }),
  z.object({ kind: z.literal('slot'), behind: z.string() }),
  z.object({ kind: z.literal('alerts'), blockers: BlockersSchema }),
]);
export type Wait = z.infer<typeof WaitSchema>;

const RestartedSchema = z.object({
  kind: z.literal('restarted'),
  rssBeforeBytes: NumberOrNull,
  rssAfterBytes: NumberOrNull,
  backInMs: z.number(),
  /** How many pods were ready before. */
  pods: z.number(),
  /** Not ready again, killed, or gone with no ready pod in their place. */
  unreadyPods: Names,
  /** Completed, scaled down or replaced meanwhile, which happens on any busy node. */
  departedPods: Names,
});
export type Restarted = z.infer<typeof RestartedSchema>;

export const OutcomeSchema = z.discriminatedUnion('kind', [
  RestartedSchema,
  z.object({ kind: z.enum(['declined', 'cancelled']), by: z.string() }),
  // `superseded`: something else restarted the process, or replaced the node.
  z.object({ kind: z.enum(['expired', 'superseded', 'node-gone']) }),
  // A gate or the pre-flight said no, and nothing was touched.
  z.object({ kind: z.literal('refused'), problem: StoredProblem }),
  // `failed`: the node is not known to be well, so the cluster's restarts halt.
  z.object({ kind: z.enum(['never-ran', 'failed']), reason: z.string() }),
]);
export type Outcome = z.infer<typeof OutcomeSchema>;

export function didHarm(outcome: Outcome): boolean {
  return outcome.kind === 'restarted' && outcome.unreadyPods.length > 0;
}

const Watched = z.object({
  /** Why the pod has not run so far. */
  podProblem: TextOrNull,
  /** Since when the kubelet has not been heard, or a pod has been missing. */
  troubleSinceMs: NumberOrNull,
});

const StateSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('queued'), wait: WaitSchema.nullable() }),
  z.object({ kind: z.literal('launching') }),
  Watched.extend({ kind: z.literal('launched') }),
  Watched.extend({ kind: z.literal('verifying'), newStartMs: z.number(), seenAtMs: z.number() }),
  z.object({
    kind: z.literal('done'),
    outcome: OutcomeSchema,
    atMs: z.number(),
    podRemoved: z.boolean(),
    /** When the next restart is due. `unknown` until the node has been measured again. */
    dueAtMs: z.union([z.number(), z.literal('unknown')]).optional(),
  }),
]);
export type RestartState = z.infer<typeof StateSchema>;

const ReadyPodSchema = z.object({
  uid: z.string(),
  /** `namespace/name` */
  name: z.string(),
  /** The controller that keeps it running. Absent for a bare pod, and for one that is meant to end. */
  owner: z.object({ kind: z.string(), name: z.string() }).optional(),
});
export type ReadyPod = z.infer<typeof ReadyPodSchema>;

const LaunchSchema = z.object({
  atMs: z.number(),
  deadlineMs: z.number(),
  namespace: z.string(),
  /** Null for a runtime whose memory the kubelet does not report. */
  rssBytes: NumberOrNull,
  readyPods: z.array(ReadyPodSchema).readonly(),
});
export type Launch = z.infer<typeof LaunchSchema>;

const RetrySchema = z.object({ sinceMs: z.number(), nextAtMs: z.number(), reason: z.string() });
export type Retry = z.infer<typeof RetrySchema>;

export const RestartSchema = ShownProcessSchema.extend({
  id: z.string(),
  /** The approval that made it, and that one's scope. An approval of one node has the same id. */
  approvalId: z.string(),
  scope: z.enum(['node', 'list', 'cause']),
  consents: z.array(ConsentSchema),
  emergency: EmergencySchema,
  state: StateSchema,
  hasSavedProfile: z.boolean(),
  /** Saved before the pod is created; null as long as no pod can exist. */
  launch: LaunchSchema.nullable(),
  /** Set while a failure that may pass keeps it from starting. */
  retry: RetrySchema.optional(),
  /** Set once its consent no longer counts, to the reason. It then makes no new pod. */
  withdrawn: StoredProblem.optional(),
  /** The store had lost its real outcome, which its messages show and must go on showing. */
  isForgotten: z.boolean().optional(),
});
export type Restart = z.infer<typeof RestartSchema>;

/** Whether it counts against `RESTART_CONCURRENCY`: its pod may exist, or its outcome is open. */
export function holdsSlot({ state }: Restart): boolean {
  return state.kind === 'launching' || state.kind === 'launched' || state.kind === 'verifying';
}

export function isUnmeasured({ state }: Restart): boolean {
  return state.kind === 'done' && state.dueAtMs === 'unknown';
}

/** Whether a runtime is still the same is for the script on its host to find out. */
export function isSameNodeProcess(a: NodeProcess, b: NodeProcess): boolean {
  if (a.uid !== b.uid || componentOf(a) !== componentOf(b)) return false;
  return a.component === 'runtime' || isSameProcess(a.processStartMs, b.processStartMs);
}
