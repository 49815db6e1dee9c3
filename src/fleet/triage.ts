import { isSameProcess } from '../cluster/reading.ts';
import type { FixProof } from '../diagnosis/diagnosis.ts';
import { HOUR_MS, MIB, SECOND_MS } from '../units.ts';
import { unpack } from './packed-reading.ts';
import type { Tracked, Vitals } from './tracked.ts';

/** A quiet node is judged hourly, or at every twelfth sweep where sweeps are more frequent. */
const SWEEPS_PER_ROUND = 12;
/** A cluster of up to this many nodes is judged whole at every sweep. */
const MIN_JUDGED = 40;

export function roundMs(sweepIntervalMs: number): number {
  return Math.min(HOUR_MS, SWEEPS_PER_ROUND * (sweepIntervalMs || HOUR_MS));
}

export interface Candidate {
  readonly tracked: Tracked | undefined;
  readonly vitals: Vitals;
}

/**
 * A trend costs several times what its reading does, and barely changes in five minutes. So a sweep
 * judges the nodes that have changed, and of the others those that have waited longest.
 */
export function chooseToJudge<T extends Candidate>(
  candidates: readonly T[],
  sweepIntervalMs: number,
): Set<T> {
  const share = sweepIntervalMs === 0 ? 1 : sweepIntervalMs / roundMs(sweepIntervalMs);
  const judgedAtMs = ({ tracked }: T): number => tracked?.judged?.reading[0] ?? 0;
  const chosen = new Set(
    candidates.filter(
      ({ tracked, vitals }) =>
        tracked?.contact !== 'answered' || !tracked.judged || hasMoved(tracked.judged, vitals),
    ),
  );
  const inTurn = (some: readonly T[], count: number): void =>
    some
      .toSorted((a, b) => judgedAtMs(a) - judgedAtMs(b))
      .slice(0, count)
      .forEach((candidate) => chosen.add(candidate));
  inTurn(candidates, Math.max(MIN_JUDGED, Math.ceil(share * candidates.length)));
  inTurn(
    candidates.filter(({ tracked }) => tracked?.standing.verdict !== 'healthy'),
    MIN_JUDGED,
  );
  return chosen;
}

/** More than the noise between two readings of a healthy kubelet. */
function hasMoved(before: Vitals, now: Vitals): boolean {
  const [a, b] = [unpack(before.reading), unpack(now.reading)];
  const grew = (from: number | null, to: number | null, factor: number, least: number): boolean =>
    from !== null && to !== null && to > from * factor && to > from + least;
  return (
    !isSameProcess(a.processStartMs, b.processStartMs) ||
    (now.pressure === true && before.pressure !== true) ||
    grew(a.rssBytes, b.rssBytes, 1.2, 16 * MIB) ||
    grew(a.liveHeapBytes, b.liveHeapBytes, 1.35, 4 * MIB) ||
    grew(a.goroutines, b.goroutines, 1.25, 100) ||
    grew(a.openFds, b.openFds, 1.5, 50)
  );
}

export interface ProfilePolicy {
  readonly max: number;
  readonly roundMs: number;
  readonly isAffected: (kubeletVersion: string | null) => boolean;
}

/** The nodes whose profiles would tell the most, and only those where they can tell something. */
export function chooseToProfile<T extends { readonly tracked: Tracked; readonly vitals: Vitals }>(
  candidates: readonly T[],
  policy: ProfilePolicy,
): T[] {
  const profiledAtMs = ({ tracked }: T): number => tracked.profiled?.reading[0] ?? 0;
  const rssBytes = ({ tracked }: T): number => tracked.standing.rssBytes ?? 0;
  return candidates
    .map((candidate) => ({ candidate, need: needOf(candidate.tracked, candidate.vitals, policy) }))
    .filter(({ need }) => need !== null)
    .sort(
      (a, b) =>
        NEEDS.indexOf(a.need) - NEEDS.indexOf(b.need) ||
        profiledAtMs(a.candidate) - profiledAtMs(b.candidate) ||
        rssBytes(b.candidate) - rssBytes(a.candidate),
    )
    .slice(0, policy.max)
    .map(({ candidate }) => candidate);
}

/** Most pressing first. */
const NEEDS = ['unexplained', 'fix', 'follow-up', 'affected', 'baseline', null] as const;
type Need = (typeof NEEDS)[number];

const AFFECTED_ROUNDS = 6;
const BASELINE_ROUNDS = 24;

function needOf(tracked: Tracked, vitals: Vitals, policy: ProfilePolicy): Need {
  const { standing, profiled, trail } = tracked;
  const ageMs = profiled ? unpack(vitals.reading).atMs - unpack(profiled.reading).atMs : Infinity;
  const rounds = ageMs / policy.roundMs;
  const moved = profiled !== null && hasMoved(profiled, vitals);
  const isUnwell = standing.verdict !== 'healthy';
  if (isUnwell && (profiled === null || moved)) return 'unexplained';
  if (moved) return 'follow-up';
  if (rounds < 1) return null;
  if (isUnwell) return 'follow-up';
  if (trail?.fixedBy === null) return 'fix';

  if (rounds >= AFFECTED_ROUNDS && policy.isAffected(standing.kubeletVersion)) return 'affected';
  const canTellFix = ageMs >= waitMsOf(standing.fix);
  return canTellFix || rounds >= BASELINE_ROUNDS ? 'baseline' : null;
}

function waitMsOf(fix: FixProof | null): number {
  return fix?.status === 'too-early' ? (fix.waitSeconds ?? Infinity) * SECOND_MS : Infinity;
}
