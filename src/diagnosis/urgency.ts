import type { KubeletConfig } from '../cluster/kubelet-config.ts';
import { parseQuantity } from '../cluster/quantity.ts';
import { DAY_MS, formatBytes, formatDuration, GIB, HOUR_MS, MIB } from '../units.ts';
import type { Forecast, Growth, NodeMemoryState, Note, Severity } from './diagnosis.ts';
import type { Finding } from './finding.ts';
import { fitLine, type LineFit } from './line-fit.ts';
import { RSS } from './signals.ts';
import type { Subject } from './subject.ts';
import { canShowTrend, seriesOf } from './trend.ts';
import { durationRange, rateText } from './wording.ts';

export interface Urgency {
  readonly severity: Severity;
  readonly growth: Growth | null;
  readonly forecast: Forecast | null;
  readonly evidence: readonly Note[];
}

export const NOT_URGENT: Urgency = { severity: 'none', growth: null, forecast: null, evidence: [] };

/** The kubelet's default for `memory.available`. */
const DEFAULT_THRESHOLD_BYTES = 100 * MIB;
/** However straight the line has been, the future is not known better than this. */
const MIN_SPREAD = 0.15;
/** RSS wanders by about this much with no cause. */
const MIN_RSS_RISE_BYTES = 12 * MIB;

export function urgencyOf(subject: Subject, finding: Finding, node: NodeMemoryState): Urgency {
  const fit = rssFit(subject, finding.sinceMs ?? -Infinity);
  const outlook = fit && finding.verdict === 'leak' ? outlookOf(subject, fit, node) : null;
  const growth = fit
    ? ({ of: 'rss', bytesPerDay: Math.round(fit.slope * DAY_MS) } as const)
    : lifetimeGrowth(subject, finding);
  return {
    severity: severityOf(subject, finding, node, outlook?.expectedMs ?? Infinity),
    growth,
    forecast: outlook?.forecast ?? null,
    evidence: outlook ? [outlook.note] : [],
  };
}

function rssFit({ run }: Subject, sinceMs: number): LineFit | null {
  const points = seriesOf(run, RSS).points.filter(({ atMs }) => atMs >= sinceMs);
  const fit = canShowTrend(points) ? fitLine(points, RSS.perPod) : null;
  return fit && fit.slowSlope > 0 && fit.rise >= MIN_RSS_RISE_BYTES ? fit : null;
}

/** Only a signature's bytes date from the start of the process. */
function lifetimeGrowth({ uptimeMs }: Subject, { bytes, sinceMs }: Finding): Growth | null {
  if (bytes === undefined || uptimeMs === null || sinceMs !== undefined) return null;
  return { of: 'leak', bytesPerDay: Math.round((bytes / uptimeMs) * DAY_MS) };
}

interface Outlook {
  readonly forecast: Forecast;
  readonly expectedMs: number;
  readonly note: Note;
}

function outlookOf(
  { snapshot, now }: Subject,
  fit: LineFit,
  node: NodeMemoryState,
): Outlook | null {
  const { capacityBytes, availableBytes } = node;
  const rssBytes = now.rssBytes ?? 0;
  if (availableBytes === null && capacityBytes === null) return null;
  const threshold = thresholdBytes(snapshot.config, capacityBytes);
  const room = (free: number): number => Math.max(0, free - (threshold ?? DEFAULT_THRESHOLD_BYTES));
  // Where free memory was not measured, pods use anything from none to all that they may.
  const unclaimed = (capacityBytes ?? 0) - rssBytes;
  const most = room(availableBytes ?? unclaimed);
  const least = room(
    availableBytes ?? unclaimed - (parseQuantity(snapshot.node?.allocatable.memory) ?? Infinity),
  );
  const earliestMs = least / Math.max(fit.fastSlope, fit.slope * (1 + MIN_SPREAD));
  const latestMs = most / Math.min(fit.slowSlope, fit.slope * (1 - MIN_SPREAD));

  const limit =
    threshold === null
      ? `the default eviction threshold (${formatBytes(DEFAULT_THRESHOLD_BYTES)} available; its own is not known)`
      : `its eviction threshold (${formatBytes(threshold)} available)`;
  const when =
    availableBytes === null
      ? `within ${formatDuration(latestMs)}, and sooner the more its pods use`
      : `in ${durationRange(earliestMs, latestMs)}`;
  const outcome = most === 0 ? `is already at ${limit}` : `will reach ${limit} ${when}`;
  return {
    forecast: {
      earliestSeconds: Math.round(earliestMs / 1000),
      latestSeconds: Math.round(latestMs / 1000),
      evictionRssBytes: rssBytes + most,
    },
    expectedMs: most / fit.slope,
    note: {
      code: 'forecast',
      text: `RSS grows by ${rateText(RSS, fit.slope)}. The node ${outcome}.`,
    },
  };
}

/** The higher of the soft and hard thresholds is the one that evicts first. */
function thresholdBytes(config: KubeletConfig | null, capacityBytes: number | null): number | null {
  const thresholds = [config?.evictionHard, config?.evictionSoft].flatMap((text) => {
    if (!text?.endsWith('%')) return parseQuantity(text ?? undefined) ?? [];
    const share = Number.parseFloat(text) / 100;
    // The kubelet reads "100%" as "off".
    return capacityBytes !== null && share < 1 ? Math.round(share * capacityBytes) : [];
  });
  return thresholds.length > 0 ? Math.max(...thresholds) : null;
}

function severityOf(
  subject: Subject,
  finding: Finding,
  node: NodeMemoryState,
  evictionMs: number,
): Severity {
  const bytes = subject.now.rssBytes ?? finding.bytes ?? 0;
  const share = bytes / (node.capacityBytes ?? 4 * GIB);
  if (finding.verdict === 'suspect') {
    return share >= 0.35 && subject.sharedWith === null ? 'high' : 'low';
  }
  if (evictionMs < 12 * HOUR_MS || share >= 0.6 || (node.pressure && share >= 0.1))
    return 'critical';
  // `high` wakes someone. With days to spare, that can wait until the evidence is firm.
  const horizonMs = finding.isMarginal ? DAY_MS : 7 * DAY_MS;
  return evictionMs < horizonMs || share >= 0.2 ? 'high' : 'low';
}
