import type { Evidence } from '../node/evidence.ts';
import type { Observation } from '../node/reading.ts';
import type { Finding } from './finding.ts';
import type { Subject } from './subject.ts';
import { canShowTrend, spanMsOf } from './trend.ts';

/** From this ratio of RSS to leaked heap, readers wonder where the rest of RSS is. */
const PUZZLING_RSS_RATIO = 1.5;

/** The lead's evidence, and what the other findings add to it. */
export function findingsEvidence(
  subject: Subject,
  lead: Finding,
  others: readonly Finding[],
): Evidence[] {
  // Another function in the lead's profile would distract from the culprit, and size from a proof.
  const adds = (evidence: Evidence): boolean => {
    if (evidence.kind === 'site-size' || evidence.kind === 'site-growth') {
      return evidence.profile !== lead.culprit?.profile;
    }
    return !(evidence.kind === 'size' && evidence.limitFrom === 'norms' && lead.verdict === 'leak');
  };
  const all = [...lead.evidence, ...others.flatMap(({ evidence }) => evidence.filter(adds))];
  return [
    ...all.map((each) => ofLiveHeap(each, subject)),
    ...(isRssPuzzling(subject, lead) ? [{ kind: 'rss-multiple' } as const] : []),
  ];
}

/** A profile's total is a sample's estimate. A share must agree with the heap that is printed beside it. */
function ofLiveHeap(evidence: Evidence, { now: { liveHeapBytes } }: Subject): Evidence {
  const isOfHeap = 'total' in evidence && 'profile' in evidence && evidence.profile === 'heap';
  return isOfHeap && liveHeapBytes !== null && liveHeapBytes >= evidence.amount
    ? { ...evidence, total: liveHeapBytes }
    : evidence;
}

function isRssPuzzling({ now }: Subject, { culprit, bytes = Infinity }: Finding): boolean {
  return (
    culprit?.profile === 'heap' &&
    (now.rssBytes ?? 0) >= PUZZLING_RSS_RATIO * bytes &&
    bytes >= (now.liveHeapBytes ?? Infinity) / 2
  );
}

/** For a healthy process: how long it was watched. */
export function steadyEvidence({ run }: Subject): Evidence[] {
  if (!canShowTrend(run)) return [];
  const fewest = run.reduce((least, { pods }) => Math.min(least, pods ?? least), Infinity);
  const most = run.reduce((peak, { pods }) => Math.max(peak, pods ?? peak), 0);
  const pods = most > fewest ? { fewest, most } : null;
  return [
    ...growthWithPods(run),
    { kind: 'no-trend', readings: run.length, spanMs: spanMsOf(run), pods },
  ];
}

/** A chart that climbs this much alarms people, unless they are told why it does. */
const VISIBLE_RISE = 1.2;

function growthWithPods(run: readonly Observation[]): Evidence[] {
  const now = run.at(-1);
  const emptiest = run.reduce((a, b) => ((b.pods ?? Infinity) < (a.pods ?? Infinity) ? b : a));
  const [from, to] = [emptiest.rssBytes, now?.rssBytes];
  if (!now?.pods || emptiest.pods === null || !from || !to) return [];
  if (to < VISIBLE_RISE * from || now.pods < VISIBLE_RISE * emptiest.pods + 5) return [];
  const pods = { from: emptiest.pods, to: now.pods };
  return [
    { kind: 'grew-with-pods', rssBytes: { from, to }, pods, spanMs: now.atMs - emptiest.atMs },
  ];
}

/** What was measured, whatever the verdict. */
export function measuredEvidence(subject: Subject, peerRssBytes: number | null): Evidence[] {
  const { now, uptimeMs, sharedWith } = subject;
  const evidence: Evidence[] = [{ kind: 'measured', now, uptimeMs }];
  if (sharedWith !== null) evidence.push({ kind: 'shared-process', distribution: sharedWith });
  if (peerRssBytes !== null) evidence.push({ kind: 'peers', rssBytes: peerRssBytes });
  return evidence;
}
