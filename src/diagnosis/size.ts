import { PROFILE_NAMES, type ProfileName } from '../model/profile.ts';
import type { SignalName } from '../model/symptom.ts';
import type { Signal } from './components/spec.ts';
import type { Finding } from './finding.ts';
import { type Neighbours, peerLevel } from './peers.ts';
import { READ, ceilingOf, isMemory, signalsOf } from './signals.ts';
import { PROFILES, mostTelling } from './sites.ts';
import type { Subject } from './subject.ts';
import { SIZE, TREND } from './thresholds.ts';
import { floorRise, spanMsOf } from './trend.ts';

/**
 * Where the process is too large for its pods, or beside its peers. Size alone proves no leak, and
 * is no longer suspect once it has stayed level for long enough.
 */
export function sizeFindings(subject: Subject, neighbours: Neighbours | null): Finding[] {
  if (subject.sharedWith !== null) return [];
  return [
    ...PROFILE_NAMES.map((profile) => largeSite(subject, profile)),
    ...signalsOf(subject.spec).map((signal) => largeSignal(subject, signal, neighbours)),
  ].filter((finding) => finding !== null);
}

function largeSite(subject: Subject, profile: ProfileName): Finding | null {
  const holdings = subject[profile];
  if (!holdings) return null;
  const ceiling = ceilingOf(holdings.norms, subject.load);
  const large = holdings.sites.filter(({ amount }) => amount > ceiling);
  const site = mostTelling(subject.spec.code, large);
  if (!site || hasHeldStill(subject, PROFILES[profile].signal)) return null;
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
  if ((!standsOut && value <= ceiling) || hasHeldStill(subject, signal.name)) return null;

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

/**
 * Whether it stayed level for at least a quarter of its life. Had it reached its size by growing
 * evenly since its start, that growth would have shown in such a stretch.
 */
function hasHeldStill({ run, now, uptimeMs }: Subject, signal: SignalName): boolean {
  const read = READ[signal];
  const ageMs = uptimeMs ?? SIZE.assumedAgeMs;
  const recent = run.filter(
    ({ atMs }) => now.atMs - atMs <= Math.max(ageMs / 2, 2 * TREND.longSpanMs),
  );
  const spanMs = spanMsOf(recent);
  if (spanMs < Math.max(TREND.longSpanMs, ageMs / 4)) return false;
  const value = read(now) ?? 0;
  const usual = Math.max(...recent.slice(0, recent.length / 2).map((each) => read(each) ?? 0));
  const evenRise = (value * spanMs) / ageMs;
  return value < SIZE.steadyFactor * usual && (floorRise(recent, read) ?? Infinity) < evenRise / 5;
}
