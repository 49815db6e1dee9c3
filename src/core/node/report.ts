import { omit } from 'es-toolkit/object';
import type { Statement } from './account.ts';
import type { Diagnosis, RuntimeVersion } from './diagnosis.ts';
import type { NodeMemoryState } from './node-memory.ts';
import type { NodeProblem } from './node-problem.ts';

export const STATUSES = ['trouble', 'watch', 'unknown', 'ok'] as const;
/** How a whole node stands. Every colour and count follows it, and only `ok` is green. */
export type Status = (typeof STATUSES)[number];

/** All that is known of one node at one time. */
export interface NodeReport {
  /** Both are empty for files that do not name them. */
  readonly cluster: string;
  readonly node: string;
  readonly observedAt: string | null;
  readonly status: Status;
  /** Worst first. */
  readonly problems: readonly NodeProblem[];
  /** Null unless the Node object was read. */
  readonly runtime: RuntimeVersion | null;
  readonly memory: NodeMemoryState;
  readonly account: Statement | null;
  /**
   * The kubelet first, or the program that files were of. Then each other component that is unwell,
   * worst first, and each that leaked earlier and is not shown to be fixed.
   */
  readonly components: readonly [Diagnosis, ...Diagnosis[]];
  /** From files only: which was judged, of several that may be of different processes. */
  readonly file?: string;
  /** From files only: the other nodes, processes and programs in them, worst first. */
  readonly alongside?: readonly NodeReport[];
}

/** A report without its reasons, small enough to hold 5,000. A whole report will do for one. */
export interface NodeBrief extends Pick<
  NodeReport,
  'cluster' | 'node' | 'observedAt' | 'status' | 'problems' | 'runtime'
> {
  readonly components: readonly [ComponentBrief, ...ComponentBrief[]];
}

const REASONS = ['evidence', 'advice', 'missing', 'forecast', 'peerRssBytes'] as const;
export type ComponentBrief = Omit<Diagnosis, (typeof REASONS)[number]>;

export function briefOf(report: NodeReport): NodeBrief {
  const { cluster, node, observedAt, status, problems, runtime } = report;
  const components = mapComponents(report, (each) => omit(each, REASONS));
  return { cluster, node, observedAt, status, problems, runtime, components };
}

/** The report that a brief stands for, where its reasons were not kept. */
export function withoutReasons(brief: NodeBrief): NodeReport {
  const none = { evidence: [], advice: [], missing: [], forecast: null, peerRssBytes: null };
  return {
    ...brief,
    memory: { capacityBytes: null, availableBytes: null, pressure: null, topUsers: [] },
    account: null,
    components: mapComponents(brief, (each) => ({ ...each, ...none })),
  };
}

interface HasComponents<T> {
  readonly components: readonly [T, ...T[]];
}

export function mapComponents<T, U>(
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

/** Sets the status, which follows from the rest. Whatever changes a report ends with this. */
export function withStatus(report: Omit<NodeReport, 'status'>): NodeReport {
  return { ...report, status: statusOf(report, gaveNoMetrics(kubeletOf(report))) };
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
