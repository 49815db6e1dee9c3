import { groupBy } from '../../../core/node/group-by.ts';
import { MINUTE_MS } from '../../../core/node/units.ts';
import { hasDate } from './clock.ts';
import { type Parts, SAME_PROCESS_RATIO, type SizeAt, seriesParts, sizeParts } from './parts.ts';

const SOON_MS = 2 * MINUTE_MS;

interface Size {
  readonly atMs: number | undefined;
  readonly rssBytes: number;
}

/**
 * For sizes in a paste that seem to be of one process. Nodes from one image give their kubelets the
 * same PID, so only times make them a series, and the rest are judged apart.
 */
export function repeatedSizes(sizes: readonly Size[], isNodeKnown: boolean): Parts[] {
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
