import { PROFILE_NAMES, type ProfileName } from '../node/profile.ts';
import type { Signal } from './components/spec.ts';
import type { Finding } from './finding.ts';
import { currentRun } from './history.ts';
import { type Neighbours, peerLevel } from './peers.ts';
import { retainedFinding } from './retained.ts';
import { READ, ceilingOf, isMemory, loadOf, signalsOf } from './signals.ts';
import { PROFILES, mostTelling } from './sites.ts';
import { type Subject, watchLoad } from './subject.ts';
import { SIZE, TREND } from './thresholds.ts';
import { floorRise, spanMsOf } from './trend.ts';

/**
 * Where the process is too large for its pods, or beside its peers. Size alone proves no leak, and
 * is no longer suspect once it has settled.
 */
export function sizeFindings(subject: Subject, neighbours: Neighbours | null): Finding[] {
  if (subject.sharedWith !== null) return [];
  const watches = watchLoad(subject);
  const loaded = watches > 0 ? { ...subject, load: (subject.load ?? 0) + watches } : subject;
  const like = neighbours && { ...neighbours, load: neighbours.load + watches };
  return [
    retainedFinding(subject),
    ...PROFILE_NAMES.map((profile) => largeSite(loaded, profile)),
    ...signalsOf(subject.spec).map((signal) => largeSignal(loaded, signal, like)),
  ].filter((finding) => finding !== null);
}

function largeSite(subject: Subject, profile: ProfileName): Finding | null {
  const holdings = subject[profile];
  if (!holdings) return null;
  const ceiling = ceilingOf(holdings.norms, subject.load);
  const large = holdings.sites.filter(({ amount }) => amount > ceiling);
  const site = mostTelling(subject.spec.code, large);
  const signal = subject.spec.signals[PROFILES[profile].signal];
  if (!site || (signal && hasSettled(subject, signal))) return null;
  const held = { kind: 'site-size', site: site.name, profile, amount: site.amount } as const;
  const limit = { amount: ceiling, pods: subject.now.pods };
  return {
    verdict: 'suspect',
    symptom: held,
    evidence: [{ ...held, total: holdings.total, limit }],
    culprit: { site: site.name, profile },
  };
}

function largeSignal(
  subject: Subject,
  signal: Signal,
  neighbours: Neighbours | null,
): Finding | null {
  const value = READ[signal.name](subject.now);
  if (value === null) return null;
  const ceiling = ceilingOf(signal, subject.load);
  const peers = neighbours && peerLevel(neighbours, signal);
  const standsOut =
    peers !== null &&
    value > Math.max(SIZE.peersFactor * peers, peers + 2 * signal.shortBar.amount);
  if ((!standsOut && value <= ceiling) || hasSettled(subject, signal)) return null;

  const symptom = { kind: 'size', signal: signal.name, value } as const;
  const limit = standsOut
    ? ({ limit: peers, limitFrom: 'peers' } as const)
    : ({ limit: ceiling, limitFrom: 'norms' } as const);
  return {
    verdict: 'suspect',
    symptom,
    evidence: [{ ...symptom, ...limit, pods: subject.now.pods }],
    mayBeHeap: isMemory(signal),
  };
}

function hasSettled(subject: Subject, signal: Signal): boolean {
  return hasHeldStill(subject, signal) || cameInOneStep(subject, signal);
}

/**
 * Whether it stayed level for at least a quarter of its life. Had it reached its size by growing
 * evenly since its start, that growth would have shown in such a stretch.
 */
function hasHeldStill({ run, now, uptimeMs }: Subject, signal: Signal): boolean {
  const read = READ[signal.name];
  const ageMs = uptimeMs ?? SIZE.assumedAgeMs;
  const recent = run.filter(
    ({ atMs }) => now.atMs - atMs <= Math.max(ageMs / 2, 2 * TREND.longSpanMs),
  );
  const spanMs = spanMsOf(recent);
  // Memory takes a day and a half to tell from a daily cycle, but counts are exact.
  const leastMs = Math.max(isMemory(signal) ? TREND.longSpanMs : 0, ageMs / 4);
  if (spanMs < leastMs || recent.length < TREND.minReadings) return false;
  const value = read(now) ?? 0;
  const usual = Math.max(...recent.slice(0, recent.length / 2).map((each) => read(each) ?? 0));
  const evenRise = (value * spanMs) / ageMs;
  return value < SIZE.steadyFactor * usual && (floorRise(recent, read) ?? Infinity) < evenRise / 5;
}

/** Whether it jumped from an ordinary size to this one, as when a pod brings hundreds of watches. */
function cameInOneStep({ spec, history, now }: Subject, signal: Signal): boolean {
  const read = READ[signal.name];
  const life = currentRun(history, now, 0).filter((each) => read(each) !== null);
  const value = read(now) ?? 0;
  const at = life.findLastIndex((each) => (read(each) ?? 0) < value * SIZE.step.fromShare);
  const before = life[at];
  // The reading after that one may have caught the step half way.
  const since = life.slice(at + 2);
  if (!before || since.length < TREND.minReadings) return false;
  const level = read(before) ?? 0;
  const step = Math.min(...since.map((each) => read(each) ?? 0)) - level;
  return (
    level <= ceilingOf(signal, loadOf(spec, before)) &&
    step >= (value - level) * SIZE.step.shareOfGain &&
    (floorRise(since, read) ?? Infinity) < step * SIZE.step.laterShare
  );
}
