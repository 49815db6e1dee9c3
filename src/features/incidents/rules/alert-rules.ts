import { notMeasured } from '../../../core/diagnosis/no-verdict.ts';
import { type Case, caseOf } from '../../../core/node/case.ts';
import {
  causeOf,
  type Leak,
  type Severity,
  severityRank,
  worseOf,
} from '../../../core/node/diagnosis.ts';
import type { ComponentBrief } from '../../../core/node/report.ts';
import { DAY_MS } from '../../../core/node/units.ts';
import { isFromTheFuture } from '../../../core/time/clock-jump.ts';
import {
  type CauseGroup,
  groupByCause,
  isLeaking,
  presumed,
  type TrackedNode,
} from '../../nodes/index.ts';
import { coversCause, isSilenced, type Snooze } from './snoozes.ts';

/** What has been said about one cause on one cluster. */
export interface Episode {
  readonly cause: string;
  readonly leak: Leak;
  readonly state: 'open' | 'mitigated' | 'cleared';
  /** Counts the alerts, so that each has an id. */
  readonly serial: number;
  readonly saidAtMs: number;
  /** When it was raised, or last returned. Absent if an older release did that. */
  readonly openedAtMs?: number;
  /** The worst that was announced. Neither falls while the episode is open, so nothing flaps. */
  readonly severity: Severity;
  readonly nodes: number;
  readonly versions: readonly (string | null)[];
}

export interface PostedEpisode extends Episode {
  readonly thread: string;
}

export type Alert = { readonly cluster: string; readonly leak: Leak } & (
  | {
      readonly kind: 'raised' | 'worse' | 'returned';
      readonly group: CauseGroup;
      /** Whether a reply deserves the whole channel's attention. */
      readonly urgent: boolean;
    }
  | { readonly kind: 'mitigated'; readonly restarted: number; readonly stillLeaking: number }
  | { readonly kind: 'cleared'; readonly by: 'proof' | 'time'; readonly nodes: number }
);

/** One component on one node. */
export interface Watched extends Pick<TrackedNode, 'contact'> {
  readonly brief: ComponentBrief;
  readonly known: Case | null;
}

export function kubeletsOf(nodes: readonly TrackedNode[]): Watched[] {
  return nodes.flatMap((node) => watchedOn(node).slice(0, 1));
}

/** The components besides the kubelet that are unwell, or have leaked before. */
export function besideKubelets(nodes: readonly TrackedNode[]): Watched[] {
  return nodes.flatMap((node) => watchedOn(node).slice(1));
}

function watchedOn({ brief, contact, cases }: TrackedNode): Watched[] {
  const listed = brief.components.map((each) => ({
    brief: presumed(each),
    contact,
    known: caseOf(cases, each.component),
  }));
  const unlisted = cases
    .filter((known) => !listed.some((each) => each.known === known))
    .map((known) => ({ brief: notMeasured(known.component, brief.node), contact, known }));
  return [...listed, ...unlisted];
}

function presentOf(nodes: readonly Watched[]): ComponentBrief[] {
  return nodes.filter(({ contact }) => contact !== 'in-transit').map(({ brief }) => brief);
}

export interface Situation {
  readonly cluster: string;
  readonly nodes: readonly Watched[];
  readonly minSeverity: Severity;
  readonly snoozes: readonly Snooze[];
  readonly nowMs: number;
}

export interface AlertStep {
  readonly alert: Alert;
  readonly episode: Episode;
}

/** At most one alert for each cause, worst first. */
export function dueAlerts(situation: Situation, episodes: readonly Episode[]): AlertStep[] {
  const { cluster, nodes, minSeverity, snoozes } = situation;
  const leaking = presentOf(nodes).filter(isLeaking);
  const loud = leaking.filter(
    (node) => reaches(node.severity, minSeverity) && !isSilenced(snoozes, node),
  );
  const groups = groupByCause(cluster, loud, situation.nowMs);
  const rising = groups.map((group) =>
    rise(
      group,
      episodes.find(({ cause }) => cause === group.cause),
      situation.nowMs,
    ),
  );
  const calming = episodes
    .filter(({ state, leak }) => state !== 'cleared' && !coversCause(snoozes, leak))
    .filter((episode) => !groups.some(({ cause }) => cause === episode.cause))
    .map((episode) => {
      const stillLeaking = leaking.filter(({ leak }) => causeOf(leak) === episode.cause).length;
      return calm(episode, stillLeaking, situation);
    });
  return [...rising, ...calming].filter((step) => step !== null);
}

function reaches(severity: Severity, minimum: Severity): boolean {
  return severityRank(severity) >= severityRank(minimum);
}

function rise(group: CauseGroup, before: Episode | undefined, nowMs: number): AlertStep | null {
  const { cluster, cause, severity, nodes } = group;
  const { leak } = nodes[0];
  const earlier = before?.state === 'cleared' ? undefined : before;
  const versions = [...(earlier?.versions ?? []), ...group.versions.map(({ version }) => version)];
  const episode = {
    cause,
    leak,
    state: 'open',
    serial: (before?.serial ?? 0) + 1,
    saidAtMs: nowMs,
    openedAtMs: nowMs,
    severity,
    nodes: nodes.length,
    versions: [...new Set(versions)],
  } as const;
  if (!earlier) return { alert: { kind: 'raised', cluster, leak, group, urgent: false }, episode };

  const urgent = severity === 'critical' || Math.abs(nowMs - earlier.saidAtMs) > DAY_MS;
  const news = { cluster, leak, group, urgent };
  if (earlier.state === 'mitigated') return { alert: { kind: 'returned', ...news }, episode };
  if (reaches(earlier.severity, severity) && nodes.length < 2 * earlier.nodes) return null;
  const worst = {
    severity: worseOf(severity, earlier.severity),
    nodes: Math.max(nodes.length, earlier.nodes),
  };
  return {
    alert: { kind: 'worse', ...news },
    episode: { ...episode, ...worst, openedAtMs: earlier.openedAtMs },
  };
}

function calm(before: Episode, stillLeaking: number, situation: Situation): AlertStep | null {
  const { cluster, nodes, minSeverity, nowMs } = situation;
  const { leak } = before;
  const said = { ...before, serial: before.serial + 1, saidAtMs: nowMs };
  const trails = nodes.flatMap(({ contact, known: trail }) =>
    contact !== 'in-transit' && trail?.causes.includes(before.cause) ? [trail] : [],
  );
  const fixed = trails.length === 0 ? fixedSuccessors(before, presentOf(nodes)) : trails.length;
  if (stillLeaking === 0 && fixed > 0 && trails.every(({ fixedBy }) => fixedBy !== null)) {
    const by = trails.some(({ fixedBy }) => fixedBy === 'time') ? 'time' : 'proof';
    return {
      alert: { kind: 'cleared', cluster, leak, by, nodes: fixed },
      episode: { ...said, state: 'cleared' },
    };
  }
  // A milder verdict on the same process is no news. Every process that was alerted on must be gone.
  const alerted = trails.filter(({ peak }) => reaches(peak, minSeverity));
  if (before.state !== 'open' || alerted.some(({ state }) => state === 'leaking')) return null;
  const restarted = trails.filter((trail) => wasRestartedIn(before, trail, nowMs)).length;
  return {
    alert: { kind: 'mitigated', cluster, leak, restarted, stillLeaking },
    episode: { ...said, state: 'mitigated' },
  };
}

/** A trail outlives its episode, so a restart that an earlier message told of must not count again. */
function wasRestartedIn({ openedAtMs }: Episode, trail: Case, nowMs: number): boolean {
  if (openedAtMs === undefined || isFromTheFuture(openedAtMs, nowMs))
    return trail.state !== 'leaking';
  const { restartedAtMs: atMs } = trail;
  return atMs !== null && atMs >= openedAtMs && !isFromTheFuture(atMs, nowMs);
}

/**
 * For a cause whose nodes have all been replaced: how many others prove the fix. None count while
 * any node still runs a version that leaked and has not proven it.
 */
function fixedSuccessors({ leak, versions }: Episode, statuses: readonly ComponentBrief[]): number {
  const isVerified = ({ fix }: ComponentBrief): boolean =>
    fix?.id === leak.id && fix.status === 'verified';
  const doubtful = statuses.some((node) => versions.includes(node.version) && !isVerified(node));
  return doubtful ? 0 : statuses.filter(isVerified).length;
}
