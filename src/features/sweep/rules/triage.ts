import { READ } from '../../../core/diagnosis/signals.ts';
import { caseOf, isOpen } from '../../../core/node/case.ts';
import type { FixProof } from '../../../core/node/diagnosis.ts';
import type { NodeInfo } from '../../../core/node/node.ts';
import { isSameProcess } from '../../../core/node/reading.ts';
import { kubeletOf, othersOf } from '../../../core/node/report.ts';
import type { SignalName } from '../../../core/node/symptom.ts';
import { HOUR_MS, MIB, SECOND_MS } from '../../../core/node/units.ts';
import { isFromTheFuture } from '../../../core/time/clock-jump.ts';
import type { NodeReading, TrackedNode } from '../../nodes/index.ts';

/** A quiet node is judged hourly, or at every twelfth sweep where sweeps are more frequent. */
const SWEEPS_PER_ROUND = 12;
/** A cluster of up to this many nodes is judged whole at every sweep. Larger ones share as many turns. */
const MIN_JUDGED = 40;

export function roundMs(sweepIntervalMs: number): number {
  return Math.min(HOUR_MS, SWEEPS_PER_ROUND * (sweepIntervalMs || HOUR_MS));
}

/** A node that gave its metrics, and what was known of it before. */
export interface AnsweredNode {
  readonly node: NodeInfo;
  readonly latest: NodeReading;
  readonly tracked: TrackedNode;
}

/**
 * A trend costs several times what its reading does, and barely changes in five minutes. So a sweep
 * judges the nodes that have changed, and of the others those that have waited longest.
 */
export function chooseToJudge(
  candidates: readonly AnsweredNode[],
  sweepIntervalMs: number,
  clusters: number,
): Set<AnsweredNode> {
  const least = candidates.length <= MIN_JUDGED ? MIN_JUDGED : Math.ceil(MIN_JUDGED / clusters);
  const share = sweepIntervalMs === 0 ? 1 : sweepIntervalMs / roundMs(sweepIntervalMs);
  const judgedAtMs = ({ tracked }: AnsweredNode): number => tracked.judged?.reading.atMs ?? 0;
  const chosen = new Set(
    candidates.filter(
      ({ tracked, latest }) =>
        tracked.contact !== 'answered' ||
        !tracked.judged ||
        hasMoved(tracked.judged, latest) ||
        isFromTheFuture(tracked.judged.reading.atMs, latest.reading.atMs),
    ),
  );
  const inTurn = (some: readonly AnsweredNode[], count: number): void =>
    some
      .toSorted((a, b) => judgedAtMs(a) - judgedAtMs(b))
      .slice(0, count)
      .forEach((candidate) => chosen.add(candidate));
  inTurn(candidates, Math.max(least, Math.ceil(share * candidates.length)));
  inTurn(
    candidates.filter(
      ({ tracked: { brief } }) =>
        kubeletOf(brief).verdict !== 'healthy' ||
        othersOf(brief).length + brief.problems.length > 0,
    ),
    MIN_JUDGED,
  );
  return chosen;
}

/** Growth by both a factor and an amount is more than the noise between two healthy readings. */
const MOVED: readonly { signal: SignalName; factor: number; amount: number }[] = [
  { signal: 'rss', factor: 1.2, amount: 16 * MIB },
  { signal: 'heap', factor: 1.35, amount: 4 * MIB },
  { signal: 'goroutines', factor: 1.25, amount: 100 },
  { signal: 'fds', factor: 1.5, amount: 50 },
];

/** Whether the process restarted or grew suddenly, or its node came under memory pressure. */
export function hasMoved(before: NodeReading, now: NodeReading): boolean {
  return (
    !isSameProcess(before.reading.processStartMs, now.reading.processStartMs) ||
    (now.pressure === true && before.pressure !== true) ||
    MOVED.some(({ signal, factor, amount }) => {
      const [from, to] = [READ[signal](before.reading), READ[signal](now.reading)];
      return from !== null && to !== null && to > from * factor && to > from + amount;
    })
  );
}

interface ProfilePolicy {
  readonly max: number;
  readonly roundMs: number;
  readonly isAffected: (version: string | null) => boolean;
}

/** The nodes whose profiles would tell the most, and only those where they can tell something. */
export function chooseToProfile(
  candidates: readonly AnsweredNode[],
  policy: ProfilePolicy,
): AnsweredNode[] {
  const due = candidates
    .map((candidate) => {
      const need = needOf(candidate.tracked, candidate.latest, policy);
      return { candidate, need, rank: rankOf(candidate.tracked, need) };
    })
    .filter(({ need }) => need !== null)
    .sort((a, b) => compareRanks(a.rank, b.rank));
  // Some verdicts take a second profile, and a fleet that leaks throughout would never get to it.
  const kept = due
    .filter(({ need }) => need === 'fix' || need === 'follow-up')
    .slice(0, Math.floor(policy.max * KEPT_FOR_FOLLOW_UPS));
  const chosen = new Set([...new Set([...kept, ...due])].slice(0, policy.max));
  return due.filter((each) => chosen.has(each)).map(({ candidate }) => candidate);
}

function compareRanks(a: readonly number[], b: readonly number[]): number {
  const at = a.findIndex((key, index) => key !== b[index]);
  return at === -1 ? 0 : (a[at] ?? 0) - (b[at] ?? 0);
}

const KEPT_FOR_FOLLOW_UPS = 1 / 3;
const NEVER = Number.MAX_SAFE_INTEGER;

/** The lower, the sooner. Each figure counts only where those before it are equal. */
function rankOf({ brief, profiled }: TrackedNode, need: Need): number[] {
  const kubelet = kubeletOf(brief);
  return [
    NEEDS.indexOf(need),
    need === 'unexplained' ? (kubelet.evictionAtMs ?? NEVER) : 0,
    Number(!!kubelet.leak?.site && !kubelet.leak.unproven),
    profiled?.reading.atMs ?? 0,
    -(kubelet.rssBytes ?? 0),
  ];
}

/**
 * Why a node is due for profiles, most pressing first: it is unwell and no profile explains that;
 * it leaked and is not yet shown fixed; it is still unwell or grew suddenly; its version has a known
 * leak; or its baseline is due.
 */
const NEEDS = ['unexplained', 'fix', 'follow-up', 'affected', 'baseline', null] as const;
type Need = (typeof NEEDS)[number];

const AFFECTED_ROUNDS = 6;
const BASELINE_ROUNDS = 24;

function needOf(tracked: TrackedNode, latest: NodeReading, policy: ProfilePolicy): Need {
  const { brief, profiled, cases } = tracked;
  const kubelet = kubeletOf(brief);
  const ageMs = profiled ? latest.reading.atMs - profiled.reading.atMs : Infinity;
  const rounds = ageMs / policy.roundMs;
  const moved = profiled !== null && hasMoved(profiled, latest);
  const isInDoubt = kubelet.verdict !== 'healthy';
  if (isInDoubt && (profiled === null || moved)) return 'unexplained';
  if (moved) return 'follow-up';
  if (rounds < 1) return null;
  if (isInDoubt) return 'follow-up';
  const known = caseOf(cases, kubelet.component);
  if (known && isOpen(known)) return 'fix';

  if (rounds >= AFFECTED_ROUNDS && policy.isAffected(kubelet.version)) return 'affected';
  const canTellFix = ageMs >= waitMsOf(kubelet.fix);
  return canTellFix || rounds >= BASELINE_ROUNDS ? 'baseline' : null;
}

function waitMsOf(fix: FixProof | null): number {
  return fix?.status === 'too-early' ? (fix.waitSeconds ?? Infinity) * SECOND_MS : Infinity;
}
