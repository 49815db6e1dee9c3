import * as z from 'zod';
import { pick } from 'es-toolkit/object';
import { StatementSchema } from './account.ts';
import { type Diagnosis, DiagnosisSchema } from './diagnosis.ts';
import {
  HoldersSchema,
  isCauseOf,
  KIND_OF_COMPONENT,
  type NodeCause,
  NodeCauseSchema,
} from './node-cause.ts';
import { NodeMemoryStateSchema } from './node-memory.ts';
import {
  findProblem,
  type NodeForecast,
  NodeProblemSchema,
  shortageAmong,
} from './node-problem.ts';

export const STATUSES = ['trouble', 'watch', 'unknown', 'ok'] as const;
/** How a whole node stands. Every colour and count follows it, and only `ok` is green. */
export type Status = (typeof STATUSES)[number];

const RuntimeVersionSchema = z.object({
  name: z.string(),
  version: z.string().nullable(),
  upgradeTo: z.string().nullable(),
});
export type RuntimeVersion = Readonly<z.infer<typeof RuntimeVersionSchema>>;

export const NodeReportSchema = z.object({
  /** Both are empty for files that do not name them. */
  cluster: z.string(),
  node: z.string(),
  observedAt: z.string().nullable(),
  status: z.enum(STATUSES),
  /** Worst first. */
  problems: z.array(NodeProblemSchema).readonly(),
  /** Null if the node is well, or nothing can be blamed. */
  cause: NodeCauseSchema.nullable(),
  /** Null unless the Node object was read. */
  runtime: RuntimeVersionSchema.nullable(),
  /** Absent unless the Node object was read. */
  system: z.object({ os: z.string().nullable(), kernel: z.string().nullable() }).optional(),
  memory: NodeMemoryStateSchema,
  account: StatementSchema.nullable(),
  /** Null unless the node is short of memory, or was just now. */
  holders: HoldersSchema.nullable(),
  /**
   * The kubelet first, or the program that files were of. Then each other component that is unwell,
   * worst first, and each that leaked earlier and is not shown to be fixed.
   */
  components: z.tuple([DiagnosisSchema], DiagnosisSchema).readonly(),
});

/** All that is known of one node at one time. */
export interface NodeReport extends Readonly<z.infer<typeof NodeReportSchema>> {
  /** From files only: which was judged, of several that may be of different processes. */
  readonly file?: string;
  /** From files only: the other nodes, processes and programs in them, worst first. */
  readonly alongside?: readonly NodeReport[];
}

const REASONS = {
  evidence: true,
  advice: true,
  missing: true,
  forecast: true,
  peerRssBytes: true,
} as const;
const ComponentBriefSchema = DiagnosisSchema.omit(REASONS);
export type ComponentBrief = Readonly<z.infer<typeof ComponentBriefSchema>>;

/** A report without its reasons, small enough to hold 5,000. A whole report will do for one. */
export const NodeBriefSchema = NodeReportSchema.omit({
  memory: true,
  account: true,
  holders: true,
  system: true,
}).extend({
  components: z.tuple([ComponentBriefSchema], ComponentBriefSchema).readonly(),
});
export type NodeBrief = Readonly<z.infer<typeof NodeBriefSchema>>;

const BRIEF_FIELDS = ComponentBriefSchema.keyof().options;

export function briefOf(report: NodeReport): NodeBrief {
  const { cluster, node, observedAt, status, problems, cause, runtime } = report;
  const components = mapComponents(report, (each) => pick(each, BRIEF_FIELDS));
  return { cluster, node, observedAt, status, problems, cause, runtime, components };
}

/** The report that a brief stands for, where its reasons were not kept. */
export function withoutReasons(brief: NodeBrief): NodeReport {
  const none = { evidence: [], advice: [], missing: [], forecast: null, peerRssBytes: null };
  return {
    ...brief,
    memory: { capacityBytes: null, availableBytes: null, pressure: null, topUsers: [] },
    account: null,
    holders: null,
    components: mapComponents(brief, (each) => ({ ...each, ...none })),
  };
}

interface HasComponents<T> {
  readonly components: readonly [T, ...T[]];
}

function mapComponents<T, U>(
  { components: [first, ...rest] }: HasComponents<T>,
  change: (component: T) => U,
): [U, ...U[]] {
  return [change(first), ...rest.map(change)];
}

/** In a report on another program's files, that program has the kubelet's place. */
export function kubeletOf<T>({ components }: HasComponents<T>): T {
  return components[0];
}

/** What else on the node is `leak` or `suspect`, worst first. */
export function othersOf<T extends ComponentBrief>({ components }: HasComponents<T>): T[] {
  return components.slice(1).filter(isUnwell);
}

/** What else on the node leaked earlier, shows no leak now, and is not shown to be fixed. */
export function unfixedOf<T extends ComponentBrief>({ components }: HasComponents<T>): T[] {
  return components.slice(1).filter((each) => !isUnwell(each));
}

export function isUnwell({ verdict }: Pick<Diagnosis, 'verdict'>): boolean {
  return verdict === 'leak' || verdict === 'suspect';
}

export function isWell({ status }: Pick<NodeBrief, 'status'>): boolean {
  return status === 'ok';
}

export function mayLeakAgain(node: HasComponents<ComponentBrief>): boolean {
  return kubeletOf(node).previousLeak !== null || unfixedOf(node).length > 0;
}

/** Sets what follows from the rest. Whatever changes a report ends with this. */
export function withStatus(report: Omit<NodeReport, 'status'>): NodeReport {
  const cause = shortageAmong(report.problems) ? report.cause : lesserCauseOf(report);
  return { ...report, cause, status: statusOf(report, gaveNoMetrics(kubeletOf(report))) };
}

/** On a node that has memory to spare: what leaks, or else a pod that was killed at its own limit. */
function lesserCauseOf({
  components,
  problems,
  cause,
}: Pick<NodeBrief, 'components' | 'problems' | 'cause'>): NodeCause | null {
  const worst = components.find(({ verdict }) => verdict === 'leak') ?? components.find(isUnwell);
  if (worst) return causeOfLeak(worst, cause);
  const kill = findProblem(problems, 'oom-killed');
  if (kill?.cause !== 'own-limit') return null;
  return {
    kind: 'pod',
    name: kill.pod,
    bytes: kill.limitBytes ?? kill.usedBytes ?? 0,
    pod: { limitBytes: kill.limitBytes ?? undefined },
  };
}

/** For the memory outside all pods, `found` may have the unit that an inspection named. */
function causeOfLeak(
  { component, rssBytes, leak }: ComponentBrief,
  found: NodeCause | null,
): NodeCause {
  const { id, name = null } = component;
  if (id === 'unaccounted' && found?.kind === 'host' && found.name) return found;
  return { kind: KIND_OF_COMPONENT[id], name, bytes: rssBytes ?? leak?.bytes ?? 0 };
}

/** The verdict on what the node's cause is, if that is unwell. */
export function blamedOf<T extends ComponentBrief>({
  cause,
  components,
}: HasComponents<T> & Pick<NodeBrief, 'cause'>): T | undefined {
  return components.find((each) => cause && isUnwell(each) && isCauseOf(cause, each.component));
}

/** When evictions begin, from any growth. */
export function nodeForecastOf({ problems, components }: NodeReport): NodeForecast | null {
  const [first] = [
    ...problems.flatMap((each) => ('growth' in each ? (each.growth ?? []) : [])),
    ...components.flatMap(({ forecast }) => forecast ?? []),
  ].sort((a, b) => a.latestSeconds - b.latestSeconds);
  return first ? pick(first, ['earliestSeconds', 'latestSeconds']) : null;
}

export function statusOf(
  node: Pick<NodeBrief, 'problems' | 'components'>,
  isSilent: boolean,
): Status {
  const { problems, components } = node;
  const isTrouble =
    components.some(({ verdict, severity }) => verdict === 'leak' || severity === 'critical') ||
    problems.some(({ severity }) => severity !== 'low');
  if (isTrouble) return 'trouble';
  if (components.some(isUnwell) || mayLeakAgain(node)) return 'watch';
  if (isSilent || kubeletOf(node).verdict === 'unknown') return 'unknown';
  return problems.length > 0 ? 'watch' : 'ok';
}

/** Profiles can answer while the metrics hang, and clean ones do not make such a kubelet well. */
export function gaveNoMetrics({ missing }: Diagnosis): boolean {
  return missing.some((each) => each.kind === 'gap' && each.parts.includes('metrics'));
}
