import { type Severity, severityRank } from '../../../core/node/diagnosis.ts';
import type { NodeBrief, NodeReport } from '../../../core/node/report.ts';
import { HOUR_MS } from '../../../core/node/units.ts';
import { troubledFirst } from '../../../core/node/worst-first.ts';
import { isFromTheFuture } from '../../../core/time/clock-jump.ts';
import type { Snooze } from './snoozes.ts';

/** Pressure comes and goes as pods are evicted and return. It is news again only after this long. */
const QUIET_MS = 6 * HOUR_MS;
/** More nodes within this time are one incident, and join the thread of the last message. */
const THREAD_MS = HOUR_MS;

/** What has been said of memory pressure in one cluster. */
export interface PressureLog {
  /** Counts the messages, so that each has an id. */
  readonly serial: number;
  readonly thread: string;
  readonly saidAtMs: number;
  /** The nodes that have been told of, and when each was last seen under pressure. */
  readonly nodes: readonly { readonly node: string; readonly seenAtMs: number }[];
}

export interface PressureAlert {
  readonly cluster: string;
  /** Those that have come under pressure since the last message, worst first. */
  readonly nodes: readonly [NodeBrief, ...NodeBrief[]];
  /** Where there is only one of them. */
  readonly report: NodeReport | null;
}

export interface PressureSituation {
  readonly statuses: readonly NodeBrief[];
  readonly minSeverity: Severity;
  readonly snoozes: readonly Snooze[];
  readonly nowMs: number;
}

function pressureOf({ problems }: NodeBrief): Severity {
  return problems.find(({ code }) => code === 'memory-pressure')?.severity ?? 'none';
}

/** The log with its nodes' times brought up to date, and without those that have long been calm. */
export function refreshed(log: PressureLog, { statuses, nowMs }: PressureSituation): PressureLog {
  const pressed = new Set(
    statuses.filter((each) => pressureOf(each) !== 'none').map(({ node }) => node),
  );
  const nodes = log.nodes
    .map(({ node, seenAtMs }) => ({
      node,
      seenAtMs: pressed.has(node) ? nowMs : Math.min(seenAtMs, nowMs),
    }))
    .filter(({ seenAtMs }) => nowMs - seenAtMs < QUIET_MS);
  return { ...log, nodes };
}

/** The nodes under pressure that nobody has been told of, worst first. */
export function untold(log: PressureLog | null, situation: PressureSituation): NodeBrief[] {
  const { statuses, minSeverity, snoozes } = situation;
  if (snoozes.some(({ kind }) => kind === 'cluster')) return [];
  const quiet = new Set([
    ...(log?.nodes ?? []).map(({ node }) => node),
    ...snoozes.filter(({ kind }) => kind === 'node').map(({ name }) => name),
  ]);
  return statuses
    .filter(
      (each) =>
        severityRank(pressureOf(each)) >= severityRank(minSeverity) && !quiet.has(each.node),
    )
    .sort(troubledFirst);
}

export function openThread(log: PressureLog | null, nowMs: number): string | null {
  if (!log || isFromTheFuture(log.saidAtMs, nowMs)) return null;
  return nowMs - log.saidAtMs < THREAD_MS ? log.thread : null;
}
