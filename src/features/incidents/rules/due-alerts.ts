// The one decision on whether to alert. It has no I/O, and each answer gives its reason.
import { uniq } from 'es-toolkit/array';
import { causeOf } from '../../../core/node/cause.ts';
import { type Leak, type Severity, severityRank, worseOf } from '../../../core/node/diagnosis.ts';
import { hasProblem } from '../../../core/node/node-problem.ts';
import {
  blamedOf,
  type ComponentBrief,
  kubeletOf,
  type NodeBrief,
} from '../../../core/node/report.ts';
import { componentKey } from '../../../core/node/target.ts';
import { DAY_MS, HOUR_MS } from '../../../core/node/units.ts';
import { troubledFirst } from '../../../core/node/worst-first.ts';
import { isFromTheFuture, isWithin } from '../../../core/time/clock-jump.ts';
import {
  type CauseGroup,
  groupByCause,
  isLeaking,
  type Leaking,
  presumed,
  type TrackedNode,
} from '../../nodes/index.ts';
import { type Incident, incidentOf, newIncident, PRESSURE, pressureOf } from './incident.ts';
import { isSnoozed, type Snooze } from './snoozes.ts';

/** More nodes that come under pressure within this time join the thread of the last. */
const PRESSURE_THREAD_MS = HOUR_MS;

export interface Situation {
  readonly cluster: string;
  readonly nodes: readonly Pick<TrackedNode, 'brief' | 'contact' | 'cases'>[];
  readonly watchesKubelet: boolean;
  readonly minSeverity: Severity;
  readonly snoozes: readonly Snooze[];
  /** The causes of quiet incidents that no standing approval covers any more. */
  readonly uncovered: readonly string[];
  readonly nowMs: number;
}

export type LeakAlert = { readonly cluster: string; readonly leak: Leak } & (
  | {
      readonly reason: 'raised' | 'worse' | 'returned' | 'uncovered';
      readonly group: CauseGroup;
      /** Whether a reply deserves the whole channel's attention. */
      readonly isUrgent: boolean;
    }
  | { readonly reason: 'mitigated'; readonly restarted: number; readonly stillLeaking: number }
  | { readonly reason: 'cleared'; readonly by: 'proof' | 'time'; readonly nodes: number }
);

export interface PressureAlert {
  readonly reason: 'pressure';
  readonly cluster: string;
  readonly isUrgent: boolean;
  /** Those that are newly filling or under pressure, or have begun to evict pods. Worst first. */
  readonly nodes: readonly [NodeBrief, ...NodeBrief[]];
}

/** `incident` is how things stand once it is told. With no thread there, it starts one. */
export type DueAlert = (LeakAlert | PressureAlert) & { readonly incident: Incident };

export function isGoodNews({ reason }: DueAlert): boolean {
  return reason === 'mitigated' || reason === 'cleared';
}

/** At most one for each cause, worst first. */
export function dueAlerts(situation: Situation, incidents: readonly Incident[]): DueAlert[] {
  const { snoozes, watchesKubelet, nowMs } = situation;
  const groups = groupsToTell(situation);
  const calmer = incidents.flatMap((incident) => {
    const { cause, leak, state } = incident;
    if (!leak || state === 'cleared' || groups.some((group) => group.cause === cause)) return [];
    const isHeld = isSnoozed(snoozes, { node: null, severity: 'none', leaks: [leak] });
    return isHeld || !(watchesKubelet || leak.component) ? [] : goodNews(incident, leak, situation);
  });
  return [
    pressureNews(incidentOf(incidents, PRESSURE, nowMs), situation),
    ...groups.map((group) => badNews(incidentOf(incidents, group.cause, nowMs), group, situation)),
    ...calmer,
  ]
    .filter((alert) => alert !== null)
    .map(({ incident, ...alert }) => {
      const told = { serial: incident.serial + 1, saidAtMs: nowMs, isSending: false };
      return { ...alert, incident: { ...incident, ...told } };
    });
}

/** The leaks that are severe enough and not snoozed, by cause. */
export function groupsToTell(situation: Situation): CauseGroup[] {
  const { cluster, minSeverity, snoozes, nowMs } = situation;
  const leaks = leaksIn(situation).filter(
    ({ node, severity, leak }) =>
      reaches(severity, minSeverity) && !isSnoozed(snoozes, { node, severity, leaks: [leak] }),
  );
  return groupByCause(cluster, leaks, nowMs);
}

function presentNodes({ nodes }: Situation): Situation['nodes'] {
  return nodes.filter(({ contact }) => contact !== 'in-transit');
}

function leaksIn(situation: Situation): Leaking[] {
  return presentNodes(situation)
    .flatMap(({ brief }) => brief.components.slice(situation.watchesKubelet ? 0 : 1))
    .map(presumed)
    .filter(isLeaking);
}

function reaches(severity: Severity, minimum: Severity): boolean {
  return severityRank(severity) >= severityRank(minimum);
}

function pressureNews(before: Incident, situation: Situation): DueAlert | null {
  const { cluster, minSeverity, snoozes, nowMs } = situation;
  const toldByNode = new Map(before.nodes.map((each) => [each.node, each]));
  const [first, ...more] = presentNodes(situation)
    .map(({ brief }) => brief)
    .filter((brief) => {
      const [node, severity] = [brief.node, pressureOf(brief)];
      const isNews = !reaches(toldByNode.get(node)?.pressure ?? 'none', severity);
      return (
        isNews &&
        reaches(severity, minSeverity) &&
        !isSnoozed(snoozes, { node, severity, leaks: [] })
      );
    })
    .sort(troubledFirst);
  if (!first) return null;
  const nodes = [first, ...more] as const;
  for (const brief of nodes)
    toldByNode.set(brief.node, { node: brief.node, seenAtMs: nowMs, pressure: pressureOf(brief) });
  const severity = nodes.map(pressureOf).reduce(worseOf);
  // What needs someone now must not be buried under another node's alert.
  const isUrgent =
    severity === 'critical' || nodes.some(({ problems }) => hasProblem(problems, 'filling'));
  const isOwnThread = before.nodes.every(({ node }) => nodes.some((each) => each.node === node));
  const joins = isWithin(PRESSURE_THREAD_MS, before.saidAtMs, nowMs) && (isOwnThread || !isUrgent);
  const thread = joins ? before.thread : null;
  const told = [...toldByNode.values()];
  const incident = { ...before, state: 'open', thread, severity, nodes: told } as const;
  return { reason: 'pressure', cluster, nodes, isUrgent, incident };
}

function badNews(before: Incident, group: CauseGroup, situation: Situation): DueAlert | null {
  const { cluster, uncovered, nowMs } = situation;
  const { severity, nodes } = group;
  const { leak } = nodes[0];
  const earlier =
    before.state === 'cleared'
      ? { ...newIncident(before.cause, nowMs), serial: before.serial }
      : before;
  const versions = uniq([...earlier.versions, ...group.versions.map(({ version }) => version)]);
  const open = { ...earlier, leak, versions, state: 'open' } as const;
  const opened = { ...open, openedAtMs: nowMs, severity, nodeCount: nodes.length };
  const isUrgent = severity === 'critical' || !isWithin(DAY_MS, earlier.saidAtMs, nowMs);
  const news = { cluster, leak, group, isUrgent };
  if (before.state === 'cleared' && isToldAsShortage(group, situation)) return null;
  if (before.state === 'cleared') return { ...news, reason: 'raised', incident: opened };
  if (before.state === 'mitigated') return { ...news, reason: 'returned', incident: opened };

  const incident = {
    ...open,
    severity: worseOf(severity, before.severity),
    nodeCount: Math.max(nodes.length, before.nodeCount),
  };
  if (!reaches(before.severity, severity) || nodes.length >= 2 * before.nodeCount)
    return { ...news, reason: 'worse', incident };
  if (uncovered.includes(before.cause))
    return { ...news, reason: 'uncovered', isUrgent: true, incident };
  return null;
}

/** A suspect that fills its node is named in that alert. Only the kubelet's own adds anything: its button. */
function isToldAsShortage({ nodes }: CauseGroup, situation: Situation): boolean {
  const pressed = situation.nodes.flatMap(({ brief }) =>
    pressureOf(brief) === 'none' ? [] : (blamedOf(brief) ?? []),
  );
  return nodes.every(
    ({ node, verdict, component }) =>
      verdict === 'suspect' &&
      component.id !== 'kubelet' &&
      pressed.some(
        (each) => each.node === node && componentKey(each.component) === componentKey(component),
      ),
  );
}

function goodNews(before: Incident, leak: Leak, situation: Situation): DueAlert | null {
  const { cluster, minSeverity, nowMs } = situation;
  const stillLeaking = leaksIn(situation).filter(
    (each) => causeOf(each.leak) === before.cause,
  ).length;
  const cases = presentNodes(situation)
    .flatMap((node) => node.cases)
    .filter(({ causes }) => causes.includes(before.cause));
  const fixed = cases.length === 0 ? fixedSuccessors(before, situation) : cases.length;
  if (stillLeaking === 0 && fixed > 0 && cases.every(({ state }) => state === 'fixed')) {
    const by = cases.some(({ fixedBy }) => fixedBy === 'time') ? 'time' : 'proof';
    const incident = { ...before, state: 'cleared' } as const;
    return { reason: 'cleared', cluster, leak, by, nodes: fixed, incident };
  }
  // A milder verdict on the same process is no news. Every process that was alerted on must be gone.
  const goesOn = cases.some(({ peak, state }) => state === 'leaking' && reaches(peak, minSeverity));
  if (before.state !== 'open' || goesOn) return null;
  // A case outlives its incident, so a restart that an earlier message told of must not count again.
  const sinceMs = isFromTheFuture(before.openedAtMs, nowMs) ? 0 : before.openedAtMs;
  const restarted = cases.filter(
    ({ restartedAtMs: atMs }) => atMs !== null && atMs >= sinceMs && !isFromTheFuture(atMs, nowMs),
  ).length;
  const incident = { ...before, state: 'mitigated' } as const;
  return { reason: 'mitigated', cluster, leak, restarted, stillLeaking, incident };
}

/**
 * For a cause whose nodes have all been replaced: how many others prove the fix. None count while
 * any node still runs a version that leaked and has not proven it.
 */
function fixedSuccessors({ leak, versions }: Incident, situation: Situation): number {
  const kubelets = presentNodes(situation).map(({ brief }) => kubeletOf(brief));
  const isVerified = ({ fix }: ComponentBrief): boolean =>
    fix?.status === 'verified' && fix.id === leak?.id;
  const isDoubtful = kubelets.some((each) => versions.includes(each.version) && !isVerified(each));
  return isDoubtful ? 0 : kubelets.filter(isVerified).length;
}
