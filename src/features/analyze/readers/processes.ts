// The one place where samples become processes, each with its owner and its series.
import { groupBy } from '../../../core/node/group-by.ts';
import type { Reading } from '../../../core/node/reading.ts';
import { MINUTE_MS } from '../../../core/node/units.ts';
import { checkCount } from '../../../core/profile/refusals.ts';
import { hasDate } from './clock.ts';
import { type Owner, ownersOf } from './owners.ts';
import { MAX_PROCESSES, type Parts, SAME_PROCESS_RATIO } from './parts.ts';
import { type Labels, pairsIn, PODS, RSS, type Sample } from './sample.ts';

/** Each of Prometheus's jobs has one set of labels. */
const MAX_LABEL_SETS = 20;
/** The classifier keeps 100 readings, so a longer series is thinned evenly first. */
const MAX_POINTS = 200;
const SOON_MS = 2 * MINUTE_MS;

export interface Process {
  readonly owner: Owner;
  readonly sizes: readonly [Sample, ...Sample[]];
  /** Its other measures. */
  readonly others: readonly Sample[];
}

interface Seen {
  readonly atMs: number | undefined;
  readonly rssBytes: number;
}

interface SizeAt extends Seen {
  readonly atMs: number;
  readonly pods?: number | undefined;
}

/** Sizes with the same labels are of one process. */
export function processesIn(samples: Iterable<Sample>): Process[] {
  const byKey = new Map<string, [Sample, ...Sample[]]>();
  const others: Sample[] = [];
  // A table's millions of samples share a few objects of labels.
  const keys = new Map<Labels, string>();
  for (const sample of samples) {
    const { labels, measure } = sample;
    if (!measure.endsWith(RSS)) {
      others.push(sample);
      continue;
    }
    const key = keys.get(labels) ?? keyOf(labels, labels.prometheus);
    keys.set(labels, key);
    const same = byKey.get(key);
    if (same) same.push(sample);
    else byKey.set(key, [sample]);
    checkCount(byKey.size, MAX_PROCESSES, 'processes');
  }
  const groups = [...byKey.values()];
  const firsts = groups.map(([first]) => first);
  const owners = ownersOf(firsts);
  const shares = groups.length === 1 ? [others] : shareOut(others, firsts);
  return groups.map((sizes, at) => ({ owner: owners[at] ?? {}, sizes, others: shares[at] ?? [] }));
}

function keyOf({ legend, node, program, id }: Labels, pairs: unknown): string {
  return JSON.stringify([legend, node, program, id, pairs]);
}

/** A sample is of each process whose size has no label that the sample lacks or differs in. */
function shareOut(samples: readonly Sample[], sizes: readonly Sample[]): Sample[][] {
  const namesOf = ({ labels }: Sample): string[] => [...pairsIn(labels.prometheus).keys()].sort();
  const keysBy = ({ labels }: Sample, sets: readonly string[][]): string[] => {
    const pairs = pairsIn(labels.prometheus);
    return sets.map((names) =>
      keyOf(
        labels,
        names.map((name) => [name, pairs.get(name)]),
      ),
    );
  };
  const labelSets = [...groupBy(sizes.map(namesOf), String).values()].map(([names]) => names);
  if (samples.length > 0) checkCount(labelSets.length, MAX_LABEL_SETS, 'sets of labels');
  const keys = sizes.flatMap((size) => keysBy(size, [namesOf(size)]));
  const byKey = new Map<string, Sample[]>(keys.map((key) => [key, []]));
  for (const sample of samples) {
    for (const key of keysBy(sample, labelSets)) byKey.get(key)?.push(sample);
  }
  return keys.map((key) => byKey.get(key) ?? []);
}

/** Sizes with times of their own are one series. Those in a paste may turn out to be of several processes. */
export function seriesOfProcess({ owner, sizes, others }: Process): Parts[] {
  const podsByTime = new Map(
    others.filter(({ measure }) => measure === PODS).map(({ atMs, value }) => [atMs, value]),
  );
  const points = sizes.flatMap(({ atMs, value }) =>
    atMs ? [{ atMs, rssBytes: value, pods: podsByTime.get(atMs) }] : [],
  );
  const found =
    points.length === sizes.length
      ? [seriesParts(points)]
      : pastedParts(
          sizes.map(({ seenAtMs, value }) => ({ atMs: seenAtMs, rssBytes: value })),
          owner.nodeName !== undefined,
        );
  const { program, cutName } = sizes[0].labels;
  const guess = program && cutName ? [{ kind: 'cut-name', text: cutName, program } as const] : [];
  return found.map((parts) => ({ ...owner, ...parts, notes: [...guess, ...(parts.notes ?? [])] }));
}

/**
 * For sizes in a paste that seem to be of one process. Nodes from one image give their kubelets the
 * same PID, so only times make them a series, and the rest are judged apart.
 */
function pastedParts(sizes: readonly Seen[], isNodeKnown: boolean): Parts[] {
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
  return { metrics: { reading: readingOf({ atMs: 0, rssBytes }), kubeletVersion: null } };
}

/** For one process's sizes, in any order. Of two with one time, the later in the file counts. */
function seriesParts(points: readonly SizeAt[]): Parts {
  const sorted = [...new Map(points.map((point) => [point.atMs, point])).values()].sort(
    (a, b) => a.atMs - b.atMs,
  );
  const step = Math.ceil(sorted.length / MAX_POINTS);
  const history = sorted.filter((_, at) => (sorted.length - 1 - at) % step === 0).map(readingOf);
  const reading = history.pop();
  if (!reading) return {};
  const series = { metrics: { reading, kubeletVersion: null }, history };
  if (hasDate(reading.atMs)) return { ...series, atMs: reading.atMs };
  return history.length > 0
    ? { ...series, notes: [{ kind: 'no-dates' }] }
    : sizeParts(reading.rssBytes);
}

function readingOf({ atMs, rssBytes, pods }: SizeAt): Reading {
  return {
    atMs,
    processStartMs: null,
    rssBytes: Math.round(rssBytes),
    liveHeapBytes: null,
    stackBytes: null,
    goroutines: null,
    openFds: null,
    pods: pods ?? null,
    containers: null,
    podSyncs: null,
  };
}
