import type { Diagnosis, Forecast, Growth, Severity } from '../node/diagnosis.ts';
import type { Evidence } from '../node/evidence.ts';
import { evictionThresholdOf } from '../node/kubelet-config.ts';
import type { NodeMemoryState } from '../node/node-memory.ts';
import { parseQuantity } from '../node/quantity.ts';
import { DAY_MS, SECOND_MS } from '../node/units.ts';
import type { Finding, RssPace } from './finding.ts';
import { fitLine, type LineFit } from './line-fit.ts';
import { ceilingOf } from './signals.ts';
import type { Subject } from './subject.ts';
import { FORECAST, SEVERITY } from './thresholds.ts';
import { canShowTrend, seriesOf } from './trend.ts';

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
  othersBytesPerDay: number,
): Prognosis {
  const fit =
    finding.rssPace ??
    rssFit(subject, finding.sinceMs ?? -Infinity) ??
    finding.sharedPace ??
    lifetimePace(subject);
  const isGrowing = finding.symptom.kind !== 'retained';
  const eviction = fit && isGrowing ? evictionOf(subject, fit, node, othersBytesPerDay) : null;
  const growth = fit
    ? ({ of: 'rss', bytesPerDay: Math.round(fit.slope * DAY_MS) } as const)
    : lifetimeGrowth(subject, finding);
  return {
    severity: severityOf(subject, finding, node, eviction?.expectedMs ?? Infinity),
    growth,
    forecast: eviction?.forecast ?? null,
    evictionAtMs:
      eviction && node.availableBytes !== null
        ? subject.now.atMs + eviction.forecast.earliestSeconds * SECOND_MS
        : null,
    evidence: eviction ? [eviction.evidence] : [],
  };
}

function rssFit(subject: Subject, sinceMs: number): LineFit | null {
  const { rss } = subject.spec.signals;
  const points = seriesOf(subject, rss).points.filter(({ atMs }) => atMs >= sinceMs);
  const fit = canShowTrend(points) ? fitLine(points, rss.perPod) : null;
  return fit && fit.slowSlope > 0 && fit.rise >= FORECAST.minRssRiseBytes ? fit : null;
}

/** For a process that is seen for the first time, and is far too large already. */
function lifetimePace({ spec, now, run, load, uptimeMs }: Subject): RssPace | null {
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
  readonly evidence: Evidence;
}

function evictionOf(
  { snapshot, now }: Subject,
  fit: RssPace,
  node: NodeMemoryState,
  othersBytesPerDay: number,
): Eviction | null {
  const { capacityBytes, availableBytes } = node;
  const rssBytes = now.rssBytes ?? 0;
  if (availableBytes === null && capacityBytes === null) return null;
  const threshold = evictionThresholdOf(snapshot.config, capacityBytes);
  const room = (free: number): number =>
    Math.max(0, free - (threshold ?? FORECAST.defaultThresholdBytes));
  // Where free memory was not measured, pods use anything from none to all that they may.
  const unclaimed = (capacityBytes ?? 0) - rssBytes;
  const most = room(availableBytes ?? unclaimed);
  const least = room(
    availableBytes ?? unclaimed - (parseQuantity(snapshot.node?.allocatable.memory) ?? Infinity),
  );
  const others = othersBytesPerDay / DAY_MS;
  const [fast, slow] = [1 + FORECAST.minSpread, 1 - FORECAST.minSpread];
  const earliestMs = least / (Math.max(fit.fastSlope, fit.slope * fast) + others * fast);
  const latestMs = most / (Math.min(fit.slowSlope, fit.slope * slow) + others * slow);
  const expectedMs = most / (fit.slope + others);

  return {
    forecast: {
      earliestSeconds: Math.round(earliestMs / 1000),
      latestSeconds: Math.round(latestMs / 1000),
      evictionRssBytes: Math.round(rssBytes + fit.slope * expectedMs),
    },
    expectedMs,
    evidence: {
      kind: 'forecast',
      rssBytesPerDay: fit.slope * DAY_MS,
      othersBytesPerDay,
      thresholdBytes: threshold ?? FORECAST.defaultThresholdBytes,
      isThresholdAssumed: threshold === null,
      earliestMs: availableBytes === null ? null : earliestMs,
      latestMs,
    },
  };
}

function severityOf(
  subject: Subject,
  finding: Finding,
  node: NodeMemoryState,
  evictionMs: number,
): Severity {
  const bytes = subject.now.rssBytes ?? finding.bytes ?? 0;
  const share = bytes / (node.capacityBytes ?? SEVERITY.assumedCapacityBytes);
  const { critical, high } = SEVERITY;
  const isSuspect = finding.verdict === 'suspect';
  // The size of a process that also runs a control plane says nothing against it.
  const telling = isSuspect && subject.sharedWith !== null ? 0 : share;
  const criticalShare = node.pressure ? critical.shareUnderPressure : critical.shareOfNode;
  if (evictionMs < critical.evictionWithinMs || telling >= criticalShare) return 'critical';
  const horizonMs =
    isSuspect || finding.isMarginal ? high.marginalEvictionWithinMs : high.evictionWithinMs;
  const highShare = isSuspect ? high.suspectShareOfNode : high.shareOfNode;
  return evictionMs < horizonMs || telling >= highShare ? 'high' : 'low';
}
