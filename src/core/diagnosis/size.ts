import { PROOF } from './model/fit.ts';
import { PROFILE_NAMES, type ProfileName } from '../node/profile.ts';
import type { Signal } from './components/spec.ts';
import type { Finding } from './finding.ts';
import { type Neighbours, peerLevel } from './peers.ts';
import { ceilingOf, isMemory, READ, signalsOf } from './signals.ts';
import { mostTelling, PROFILES } from './sites.ts';
import { type Subject, watchLoad } from './subject.ts';
import { GROWTH, SIZE } from './thresholds.ts';
import { floorRise, isSuspect, spanMsOf, type Trend } from './trend.ts';

/**
 * Where the process is too large for its pods, or beside its peers. Size alone proves no leak, and
 * is no longer suspect once it has settled.
 */
export function sizeFindings(
  subject: Subject,
  neighbours: Neighbours | null,
  trends: readonly Trend[],
): Finding[] {
  if (subject.sharedWith !== null) return [];
  const watches = watchLoad(subject);
  const loaded = watches > 0 ? { ...subject, load: (subject.load ?? 0) + watches } : subject;
  const like = neighbours && { ...neighbours, load: neighbours.load + watches };
  return [
    ...PROFILE_NAMES.map((profile) => largeSite(loaded, profile, trends)),
    ...signalsOf(subject.spec).map((signal) => largeSignal(loaded, signal, like, trends)),
  ].filter((finding) => finding !== null);
}

function largeSite(
  subject: Subject,
  profile: ProfileName,
  trends: readonly Trend[],
): Finding | null {
  const holdings = subject[profile];
  if (!holdings) return null;
  const ceiling = ceilingOf(holdings.norms, subject.load);
  const large = holdings.sites.filter(({ amount }) => amount > ceiling);
  const site = mostTelling(subject.spec.code, large);
  const signal = subject.spec.signals[PROFILES[profile].signal];
  if (!site || (signal && hasSettled(subject, signal, trends))) return null;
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
  trends: readonly Trend[],
): Finding | null {
  const value = READ[signal.name](subject.now);
  if (value === null) return null;
  const ceiling = ceilingOf(signal, subject.load);
  const peers = neighbours && peerLevel(neighbours, signal);
  const standsOut =
    peers !== null &&
    value > Math.max(SIZE.peersFactor * peers, peers + SIZE.peersLeasts * signal.least);
  if ((!standsOut && value <= ceiling) || hasSettled(subject, signal, trends)) return null;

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

function hasSettled(subject: Subject, signal: Signal, trends: readonly Trend[]): boolean {
  const { run, now, load, uptimeMs } = subject;
  const trend = trends.find((each) => each.signal === signal);
  if (run.length < GROWTH.minReadings || (trend && isSuspect(trend))) return false;
  const value = READ[signal.name](now) ?? 0;
  // It was seen to come from an ordinary size, by a cache or by one step, as when a pod brings hundreds of watches.
  const step = Math.max(0, ...(trend?.steps.slice(0, -GROWTH.minReadings / 2) ?? []));
  const explained = trend ? Math.min(trend.gain, Math.max(step, PROOF * signal.harmless)) : 0;
  if (explained > 0 && value - explained <= ceilingOf(signal, load)) return true;
  // Had it grown evenly to its size, that would have shown in a quarter of its life. Counts are exact.
  const leastMs = Math.max(
    isMemory(signal) ? SIZE.stillMs : 0,
    (uptimeMs ?? SIZE.assumedAgeMs) / 4,
  );
  const recent = run.slice(run.findLastIndex(({ atMs }) => now.atMs - atMs >= leastMs));
  const rise = floorRise(recent, READ[signal.name]) ?? Infinity;
  return spanMsOf(recent) >= leastMs && rise < GROWTH.leastShare * value;
}
