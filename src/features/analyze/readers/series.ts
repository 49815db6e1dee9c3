// The one place where a process's sizes become its readings.
import { MAX_POINTS } from '../../../core/diagnosis/history.ts';
import { groupBy } from '../../../core/node/group-by.ts';
import { readingOf } from '../../../core/node/reading.ts';
import { MINUTE_MS } from '../../../core/node/units.ts';
import { hasDate } from './clock.ts';
import { type Parts, SAME_PROCESS_RATIO } from './parts.ts';

const SOON_MS = 2 * MINUTE_MS;

interface Seen {
  readonly atMs: number | undefined;
  readonly rssBytes: number;
}

export interface SizeAt extends Seen {
  readonly atMs: number;
  readonly pods?: number | undefined;
}

/**
 * For sizes in a paste that seem to be of one process. Nodes from one image give their kubelets the
 * same PID, so only times make them a series, and the rest are judged apart.
 */
export function pastedParts(sizes: readonly Seen[], isNodeKnown: boolean): Parts[] {
  const timed = sizes.flatMap(({ atMs, rssBytes }) => (atMs ? [{ atMs, rssBytes }] : []));
  const moments = [...groupBy(timed, ({ atMs }) => atMs).values()].map((same) =>
    same.sort((a, b) => b.rssBytes - a.rssBytes),
  );
  const isMixed = moments.some(([most, ...rest]) =>
    rest.some(({ rssBytes }) => most.rssBytes > SAME_PROCESS_RATIO * rssBytes),
  );
  const runs = isMixed
    ? []
    : runsOf(
        moments.map(([most]) => most),
        isNodeKnown,
      );
  const series = runs.filter((run) => run.length > 1 || runs.length === 1);
  const loose = [
    ...sizes.filter(({ atMs }) => isMixed || !atMs),
    ...runs.filter((run) => run.length === 1 && runs.length > 1).flat(),
  ];
  const distinct = new Set(loose.map(({ rssBytes }) => rssBytes));
  return [...series.map(seriesParts), ...[...distinct].map(sizeParts)];
}

function runsOf(points: readonly SizeAt[], isNodeKnown: boolean): SizeAt[][] {
  const runs: SizeAt[][] = [];
  for (const point of points) {
    const last = runs.at(-1)?.at(-1);
    const goesOn =
      last && hasDate(last.atMs) === hasDate(point.atMs) && (isNodeKnown || !isDrop(last, point));
    if (goesOn) runs.at(-1)?.push(point);
    else runs.push([point]);
  }
  return runs;
}

/** A restart looks the same as another node's smaller kubelet, which must not hide the larger one. */
function isDrop(from: SizeAt, to: SizeAt): boolean {
  return from.rssBytes > (to.atMs - from.atMs < SOON_MS ? SAME_PROCESS_RATIO : 2) * to.rssBytes;
}

function sizeParts(rssBytes: number): Parts {
  return { metrics: { reading: readingOf({ atMs: 0 }, rssBytes), kubeletVersion: null } };
}

/** For one process's sizes, in any order. Of two with one time, the later in the file counts. */
export function seriesParts(points: readonly SizeAt[]): Parts {
  const sorted = points
    .toSorted((a, b) => a.atMs - b.atMs)
    .filter(({ atMs }, at, all) => atMs !== all[at + 1]?.atMs);
  // Evenly, to what the classifier keeps: its own thinning takes far longer, for thousands of series.
  const slotOf = (at: number): number => Math.floor((at * MAX_POINTS) / sorted.length);
  const history = sorted
    .filter((_, at) => slotOf(at) !== slotOf(at + 1))
    .map((point) => readingOf(point, Math.round(point.rssBytes)));
  const reading = history.pop();
  if (!reading) return {};
  const series = { metrics: { reading, kubeletVersion: null }, history };
  if (hasDate(reading.atMs)) return { ...series, atMs: reading.atMs };
  return history.length > 0
    ? { ...series, notes: [{ kind: 'no-dates' }] }
    : sizeParts(reading.rssBytes);
}
