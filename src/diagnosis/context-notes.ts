import type { Gap } from '../cluster/snapshot.ts';
import { formatBytes, formatDuration, plural } from '../units.ts';
import type { Note } from './diagnosis.ts';
import type { Finding } from './finding.ts';
import type { Subject } from './subject.ts';
import { canShowTrend, spanMsOf } from './trend.ts';
import { captureCommands } from './wording.ts';

/** What was measured, whatever the verdict. */
export function measurementNotes(subject: Subject, peerRssBytes: number | null): Note[] {
  const { now, uptimeMs, sharedWith } = subject;
  const figure = (value: number | null, text: (value: number) => string): string[] =>
    value === null ? [] : [text(value)];
  const figures = [
    ...figure(now.rssBytes, (bytes) => `RSS ${formatBytes(bytes)}`),
    ...figure(now.liveHeapBytes, (bytes) => `live heap ${formatBytes(bytes)}`),
    ...figure(now.goroutines, (count) => plural(count, 'goroutine')),
    ...figure(now.openFds, (count) => plural(count, 'file descriptor')),
    ...figure(now.pods, (count) => plural(count, 'pod')),
    ...figure(uptimeMs, (ms) => `up ${formatDuration(ms)}`),
  ];
  const notes = [{ code: 'measured', text: `Measured: ${figures.join(', ')}.` }];
  if (sharedWith !== null) {
    const text = `On ${sharedWith} the kubelet shares its process with other components: the figures are the whole process's, and a plain kubelet's norms are not applied.`;
    notes.push({ code: 'shared-process', text });
  }
  if (peerRssBytes !== null) {
    const text = `Other kubelets with about as many pods use ${formatBytes(peerRssBytes)}.`;
    notes.push({ code: 'peers', text });
  }
  return notes;
}

export function steadyNote({ run }: Subject): Note | null {
  if (!canShowTrend(run)) return null;
  const fewest = run.reduce((least, { pods }) => Math.min(least, pods ?? least), Infinity);
  const most = run.reduce((peak, { pods }) => Math.max(peak, pods ?? peak), 0);
  const load = most > fewest ? ` beyond what ${fewest} to ${most} pods explain` : '';
  return {
    code: 'no-trend',
    text: `No sustained growth${load} in ${plural(run.length, 'reading')} over ${formatDuration(spanMsOf(run))}.`,
  };
}

/** Readers who add up the heap wonder where the rest of RSS is. */
export function rssNote({ now }: Subject, { culprit, bytes = Infinity }: Finding): Note | null {
  if (culprit?.profile !== 'heap' || (now.rssBytes ?? 0) < 1.5 * bytes) return null;
  if (bytes < (now.liveHeapBytes ?? Infinity) / 2) return null;
  return {
    code: 'rss-multiple',
    text: 'RSS is larger than the leak because Go reserves room in proportion to its live heap.',
  };
}

const PART_NAMES: Readonly<Record<Gap['part'], string>> = {
  node: 'Node object',
  metrics: 'metrics',
  heap: 'heap profile',
  goroutine: 'goroutine profile',
  summary: 'node memory figures',
  configz: 'kubelet configuration',
  history: 'history',
};

/** One note for each cause, however many parts it cost. */
export function gapNotes(gaps: readonly Gap[]): Note[] {
  const firsts = gaps.filter(
    ({ problem }, at) => gaps.findIndex((gap) => gap.problem.cause === problem.cause) === at,
  );
  return firsts.map(({ problem }) => {
    const parts = gaps.filter((gap) => gap.problem.cause === problem.cause);
    const names = new Set(parts.map(({ part }) => PART_NAMES[part]));
    return {
      code: problem.code,
      text: `No ${[...names].join(' or ')}. ${problem.cause} ${problem.next}`,
    };
  });
}

/** What the verdict had to do without: parts that failed, then parts that nobody asked for. */
export function missingNotes(subject: Subject): Note[] {
  const { snapshot, run, now } = subject;
  const notes = gapNotes(snapshot.gaps);
  const lacks = (part: Gap['part'], value: unknown): boolean =>
    !value && !snapshot.gaps.some((gap) => gap.part === part);
  const add = (code: string, text: string): number => notes.push({ code, text });
  if (lacks('heap', subject.heap)) {
    const basis = snapshot.reading ? 'the metrics' : 'goroutines';
    add(
      'no-profile',
      `This verdict had no heap profile and rests on ${basis}. For one, run ${captureCommands(snapshot.nodeName)}.`,
    );
  } else if (subject.heap && lacks('goroutine', subject.goroutine)) {
    add('no-goroutine-profile', 'No goroutine profile, so leaked goroutines cannot be traced.');
  }
  if (lacks('metrics', snapshot.reading)) add('no-metrics', 'No metrics, so no RSS or sync count.');
  if (!canShowTrend(run)) {
    add(
      'no-history',
      'Too little history of this process for a trend or a forecast: that takes 6 readings over 15 minutes.',
    );
  }
  if (snapshot.reading && now.liveHeapBytes === null) {
    add('no-go-metrics', "No figure for Go's heap, so RSS stands in for it.");
  }
  if (now.pods === null) add('no-pod-count', 'No pod count, so a well-filled node is allowed for.');
  if (lacks('summary', snapshot.memory))
    add('no-node-memory', "No figure for the node's available memory.");
  return notes;
}
