import {
  type Diagnosis,
  type Forecast,
  type Growth,
  type Severity,
  worseOf,
} from '../node/diagnosis.ts';
import type { Evidence } from '../node/evidence.ts';
import { evictionThresholdOf } from '../node/kubelet-config.ts';
import type { NodeMemoryState } from '../node/node-memory.ts';
import { parseQuantity } from '../node/quantity.ts';
import { DAY_MS, SECOND_MS } from '../node/units.ts';
import type { Finding } from './finding.ts';
import { type Pace, proofAt } from './model/fit.ts';
import { ceilingOf } from './signals.ts';
import type { Subject } from './subject.ts';
import { FORECAST, SEVERITY } from './thresholds.ts';
import { canShowTrend } from './trend.ts';

type Prognosis = Pick<Diagnosis, 'severity' | 'growth' | 'forecast' | 'evictionAtMs' | 'evidence'>;

export const NOT_URGENT: Prognosis = {
  severity: 'none',
  growth: null,
  forecast: null,
  evictionAtMs: null,
  evidence: [],
};

export function prognosisOf(
  subject: Subject,
  finding: Finding,
  node: NodeMemoryState,
  { rssPace, othersBytesPerDay }: { readonly rssPace?: Pace; readonly othersBytesPerDay: number },
): Prognosis {
  const fit = rssPace ?? finding.sharedPace ?? lifetimePace(subject);
  const isGrowing = finding.symptom.kind !== 'retained';
  const eviction = fit && isGrowing ? evictionOf(subject, fit, node, othersBytesPerDay) : null;
  const growth = fit
    ? ({ of: 'rss', bytesPerDay: Math.round(fit.slope * DAY_MS) } as const)
    : lifetimeGrowth(subject, finding);
  const byTime = (pace: Pace): Severity =>
    finding.verdict === 'suspect' || finding.isMarginal
      ? severityInDoubt(subject, finding, pace, eviction)
      : severityOfLeak(node, pace, eviction);
  return {
    severity: worseOf(
      severityBySize(subject, finding, node),
      fit && isGrowing ? byTime(fit) : 'low',
    ),
    growth,
    forecast: eviction?.forecast ?? null,
    evictionAtMs:
      eviction && node.availableBytes !== null
        ? subject.now.atMs + eviction.forecast.earliestSeconds * SECOND_MS
        : null,
    evidence: eviction ? [eviction.evidence] : [],
  };
}

/** For a process that is seen for the first time, and is far too large already. */
function lifetimePace({ spec, now, run, load, uptimeMs }: Subject): Pace | null {
  const { usualShareOfCeiling, minUptimeMs, spread } = FORECAST.lifetime;
  const ceiling = ceilingOf(spec.signals.rss, load);
  const rssBytes = now.rssBytes ?? 0;
  if (canShowTrend(run) || uptimeMs === null || uptimeMs < minUptimeMs || rssBytes <= ceiling)
    return null;
  const slope = (rssBytes - usualShareOfCeiling * ceiling) / uptimeMs;
  return { slope, slowSlope: slope / spread, fastSlope: slope * spread };
}

/** Only a signature's bytes date from the start of the process. */
function lifetimeGrowth({ uptimeMs }: Subject, finding: Finding): Growth | null {
  const { bytes, sinceMs, ageMs = 0 } = finding;
  const leakedForMs = (uptimeMs ?? 0) - ageMs;
  if (bytes === undefined || leakedForMs <= 0 || sinceMs !== undefined) return null;
  return { of: 'leak', bytesPerDay: Math.round((bytes / leakedForMs) * DAY_MS) };
}

interface Eviction {
  readonly forecast: Forecast;
  readonly expectedMs: number;
  readonly roomBytes: number;
  readonly evidence: Evidence;
}

function evictionOf(
  { snapshot, now }: Subject,
  fit: Pace,
  node: NodeMemoryState,
  othersBytesPerDay: number,
): Eviction | null {
  const { capacityBytes, availableBytes } = node;
  const rssBytes = now.rssBytes ?? 0;
  if (availableBytes === null && capacityBytes === null) return null;
  const threshold = evictionThresholdOf(snapshot.config, capacityBytes);
  const room = (free: number): number => Math.max(0, free - threshold.bytes);
  // Where free memory was not measured, pods use anything from none to all that they may.
  const unclaimed = (capacityBytes ?? 0) - rssBytes;
  const most = room(availableBytes ?? unclaimed);
  const least = room(
    availableBytes ?? unclaimed - (parseQuantity(snapshot.node?.allocatable.memory) ?? Infinity),
  );
  const others = othersBytesPerDay / DAY_MS;
  const earliestMs = least / (fit.fastSlope + others * (1 + FORECAST.minSpread));
  // What else grows is mostly a suspect or a workload, and may stop.
  const latestMs = most / fit.slowSlope;
  const expectedMs = most / (fit.slope + others);

  return {
    forecast: {
      earliestSeconds: Math.round(earliestMs / 1000),
      latestSeconds: Math.round(latestMs / 1000),
      evictionRssBytes: Math.round(rssBytes + fit.slope * expectedMs),
    },
    expectedMs,
    roomBytes: most,
    evidence: {
      kind: 'forecast',
      rssBytesPerDay: fit.slope * DAY_MS,
      othersBytesPerDay,
      thresholdBytes: threshold.bytes,
      isThresholdAssumed: threshold.isAssumed,
      earliestMs: availableBytes === null ? null : earliestMs,
      latestMs,
    },
  };
}

/** Growth that may be a cache wakes nobody, unless evictions would come before the answer. */
function severityInDoubt(
  { spec, now }: Subject,
  { symptom }: Finding,
  pace: Pace,
  eviction: Eviction | null,
): Severity {
  const roomBytes = eviction?.roomBytes ?? Infinity;
  // With more room than a cache can take, a leak is shown before the room is gone.
  const cacheBytes = Math.max(
    proofAt(spec.odds) * spec.signals.rss.harmless,
    (now.rssBytes ?? 0) / 2,
  );
  const isAnswerLate = symptom.kind !== 'growth' || roomBytes < cacheBytes;
  const isNear =
    roomBytes / Math.min(pace.fastSlope, 2 * pace.slope) < SEVERITY.critical.evictionWithinMs;
  return isAnswerLate && isNear ? 'critical' : 'low';
}

function severityOfLeak(node: NodeMemoryState, pace: Pace, eviction: Eviction | null): Severity {
  const { critical, high, assumedFreeShare, assumedCapacityBytes } = SEVERITY;
  const expectedMs = eviction?.expectedMs ?? Infinity;
  if (expectedMs < critical.evictionWithinMs) return 'critical';
  // Without a figure for free memory, the forecast is that of an empty node.
  const assumedBytes = assumedFreeShare * (node.capacityBytes ?? assumedCapacityBytes);
  const assumedMs = node.availableBytes === null ? assumedBytes / pace.slope : Infinity;
  return Math.min(expectedMs, assumedMs) < high.evictionWithinMs ? 'high' : 'low';
}

function severityBySize(subject: Subject, finding: Finding, node: NodeMemoryState): Severity {
  const { critical, high, assumedCapacityBytes } = SEVERITY;
  const isSuspect = finding.verdict === 'suspect';
  // The size of a process that also runs a control plane says nothing against it.
  if (isSuspect && subject.sharedWith !== null) return 'low';
  const share =
    (subject.now.rssBytes ?? finding.bytes ?? 0) / (node.capacityBytes ?? assumedCapacityBytes);
  if (share >= (node.pressure ? critical.shareUnderPressure : critical.shareOfNode))
    return 'critical';
  return share >= (isSuspect ? high.suspectShareOfNode : high.shareOfNode) ? 'high' : 'low';
}
