import { evictionThresholdOf } from '../node/kubelet-config.ts';
import type { Observation } from '../node/reading.ts';
import type { ComponentSpec, Signal } from './components/spec.ts';
import type { Finding } from './finding.ts';
import { currentRun } from './history.ts';
import type { Prior } from './model/curve.ts';
import { type Fit, fitGrowth, type Pace } from './model/fit.ts';
import { type Point, sparse } from './model/moves.ts';
import { type Neighbours, peerLevel, podCostAmong } from './peers.ts';
import { ceilingOf, isMemory, loadOf, READ, signalsOf } from './signals.ts';
import type { Subject } from './subject.ts';
import { GROWTH } from './thresholds.ts';

/** The growth model's account of one signal that has risen. */
export interface Trend extends Fit {
  readonly signal: Signal;
  /** How many processes it rests on. */
  readonly runs: number;
  /** The present process's lowest point, and what it has gained since beyond its new pods. */
  readonly lowest: Point;
  readonly gain: number;
  /** It has gained more than its node has left, so there is no time to wait for more evidence. */
  readonly isPressing: boolean;
  readonly points: readonly Point[];
  readonly prior: Prior;
}

export function isShown({ chance }: Fit): boolean {
  return chance >= GROWTH.leakChance;
}

export function isSuspect({ chance, isPressing }: Trend): boolean {
  return chance >= (isPressing ? GROWTH.siteChance : GROWTH.suspectChance);
}

/** In the order of the spec's signals. Most processes are level, and are spared the fit. */
export function trendsOf(subject: Subject, neighbours: Neighbours | null): Trend[] {
  const { spec, run } = subject;
  if (!canShowTrend(run)) return [];
  return signalsOf(spec).flatMap((signal) => {
    const points = pointsOf(spec, run, signal);
    const [first] = points;
    if (!first || !canShowTrend(points)) return [];
    const shims = shimsIn(spec, signal, points);
    const prior = priorOf(subject, signal, { ...first, value: first.value - shims }, neighbours);
    const levelOf = ({ value, load }: Point): number => value - prior.podCost * load;
    const levels = points.map(levelOf);
    // The middle one of three readings in a row is no spike and no dip.
    const middles = levels
      .slice(2)
      .map((level, at) => middleOf(level, levels[at] ?? 0, levels[at + 1] ?? 0));
    const floor = Math.min(levelOf(first), ...middles);
    const gain = (middles.at(-1) ?? 0) - floor;
    const isPressing = isMemory(signal) && gain > roomOf(subject) && !isOneStep(middles, gain);
    if (gain < (isPressing ? signal.least : prior.least)) return [];
    const lowest = points[levels.lastIndexOf(floor)] ?? first;
    const earlier = earlierRuns(subject);
    const runs = [...earlier, run].map((each) => ({
      // Processes are laid over each other by age. One alone may have begun to fill a cache at any age.
      startMs: (earlier.length > 0 ? each[0]?.processStartMs : null) ?? each[0]?.atMs ?? 0,
      points: each === run ? points : pointsOf(spec, each, signal),
    }));
    const fit = fitGrowth(sparse(runs, shims), prior);
    return fit
      ? Object.assign(fit, { signal, runs: runs.length, lowest, gain, isPressing, points, prior })
      : [];
  });
}

/** How fast RSS grows. Where the finding has shown growth, RSS need only agree, for a good part of that time. */
export function rssPaceOf(
  { run, now }: Subject,
  trends: readonly Trend[],
  { verdict, symptom, sinceMs = 0 }: Finding,
): Pace | undefined {
  const [rss, heap] = ['rss', 'heap'].map((name) =>
    trends.find(({ signal }) => signal.name === name),
  );
  const isGrowing = verdict === 'leak' || symptom.kind === 'growth';
  const shownMs = Math.min(spanMsOf(run), now.atMs - sinceMs);
  const agrees = isGrowing && rss?.isRising && now.atMs - rss.sinceMs >= shownMs / 4;
  if (rss && (isSuspect(rss) || agrees)) return rss;
  if (!heap || !isSuspect(heap)) return undefined;
  // The heap shows a leak sooner. Go lets RSS grow to between once and twice as much.
  return { slope: 2 * heap.slope, slowSlope: heap.slowSlope, fastSlope: 2 * heap.fastSlope };
}

/** Shims are other processes, and steady ones. The model takes noise and caches to follow the rest. */
function shimsIn(
  { hasShims }: ComponentSpec,
  { perPod }: Signal,
  points: readonly Point[],
): number {
  if (!hasShims) return 0;
  const mostOf = ({ value, load }: Point): number =>
    Math.min(GROWTH.usualPodShare * perPod * load, value / 2);
  return Math.min(...points.map(mostOf));
}

/** A step has no pace. The node's own problems tell of the room that it took. */
function isOneStep(levels: readonly number[], gain: number): boolean {
  return levels.some((level, at) => level - (levels[at - 1] ?? level) >= GROWTH.stepShare * gain);
}

/** What is left before evictions, as far as that was measured. */
function roomOf({ snapshot: { memory, config, node } }: Subject): number {
  const threshold = evictionThresholdOf(config, node?.capacityBytes ?? null);
  return (memory?.availableBytes ?? Infinity) - threshold.bytes;
}

function middleOf(a: number, b: number, c: number): number {
  return Math.max(Math.min(a, b), Math.min(Math.max(a, b), c));
}

function priorOf(
  subject: Subject,
  signal: Signal,
  first: Point,
  neighbours: Neighbours | null,
): Prior {
  const { spec, load, now, sharedWith } = subject;
  const { partBytes = Infinity } = spec;
  const usual = usualPrior(signal, first);
  const podCost = (neighbours && podCostAmong(neighbours, signal)) ?? usual.podCost;
  const patience = sharedWith === null ? 1 : GROWTH.sharedProcessPatience;
  const unseenPods = load === null ? GROWTH.unseenPods * podCost : 0;
  // Being like its peers is a reason to wait, and that takes room.
  const peers =
    roomOf(subject) < spec.signals.rss.harmless
      ? null
      : neighbours && peerLevel(neighbours, signal, podCost);
  const isLikePeers =
    peers !== null && (READ[signal.name](now) ?? 0) <= peers * GROWTH.likePeers.factor;
  return Object.assign(usual, {
    podCost,
    partBytes,
    least: Math.max(signal.least, usual.least / Math.sqrt(Math.max(1, first.value / partBytes))),
    harmlessSize: patience * usual.harmlessSize + unseenPods,
    harmlessMs: patience * usual.harmlessMs,
    ceiling: sharedWith === null ? usual.ceiling : Infinity,
    odds: (spec.odds ?? 1) * (isLikePeers ? GROWTH.likePeers.odds : 1),
  });
}

/** For a process that began at this point, and of which nothing else is known. */
export function usualPrior(signal: Signal, { value, load }: Point): Prior {
  const ceiling = ceilingOf(signal, load || null);
  return {
    least: Math.max(signal.least, GROWTH.leastShare * Math.min(value, ceiling)),
    harmlessSize: signal.harmless,
    ceiling,
    harmlessMs: GROWTH.harmlessMs,
    podCost: GROWTH.usualPodShare * signal.perPod,
    mostPodCost: signal.perPod,
    odds: 1,
    isFleet: false,
  };
}

/**
 * Regular restarts hide a leak from any one process, but each repeats the evidence. One restart
 * says nothing of the kind: it may have been the upgrade that ended the leak.
 */
function earlierRuns({ spec, history, run }: Subject): (readonly Observation[])[] {
  const runs: (readonly Observation[])[] = [];
  for (let later = run; spanMsOf(later) < GROWTH.harmlessMs;) {
    const startMs = Math.min(later[0]?.processStartMs ?? -Infinity, later[0]?.atMs ?? 0);
    const end = history.findLast(({ atMs }) => atMs < startMs);
    if (!end) break;
    later = currentRun(history, end, spec.warmUpMs);
    runs.unshift(later);
  }
  return runs.length >= 2 ? runs : [];
}

export function canShowTrend(points: readonly { readonly atMs: number }[]): boolean {
  return points.length >= GROWTH.minReadings && spanMsOf(points) >= GROWTH.minSpanMs;
}

export function spanMsOf(points: readonly { readonly atMs: number }[]): number {
  return (points.at(-1)?.atMs ?? 0) - (points[0]?.atMs ?? 0);
}

/** Where most readings have no count of pods, every load is 0. */
export function pointsOf(
  spec: ComponentSpec,
  run: readonly Observation[],
  signal: Signal,
): Point[] {
  // Containers count only if every reading has them: a gap in that metric would look like less load.
  const hasContainers = run.every(({ containers }) => containers !== null);
  const read = READ[signal.name];
  const [loaded, bare]: [Point[], Point[]] = [[], []];
  for (const observation of run) {
    const value = read(observation);
    if (value === null) continue;
    const load = hasContainers ? loadOf(spec, observation) : observation.pods;
    (load === null ? bare : loaded).push({ atMs: observation.atMs, value, load: load ?? 0 });
  }
  return loaded.length > bare.length ? loaded : bare;
}

/** How much a measure's floor rose from the first to the last third of some readings. */
export function floorRise(
  run: readonly Observation[],
  read: (observation: Observation) => number | null,
): number | null {
  const values = run.map(read).filter((value) => value !== null);
  const third = Math.ceil(values.length / 3);
  if (values.length < 2) return null;
  return Math.min(...values.slice(-third)) - Math.min(...values.slice(0, third));
}
